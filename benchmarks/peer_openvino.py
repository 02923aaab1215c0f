"""The shoalwatch command, with OpenVINO in the place of ONNX Runtime. OpenVINO is taken from the peers."""

import subprocess
import sys
import threading

from common import PEER_PYTHON

from shoalwatch.cli import main
from shoalwatch.models import runtime

WHERE = "import site; print(site.getsitepackages()[0])"
sys.path.append(subprocess.check_output([PEER_PYTHON, "-c", WHERE], text=True).strip())
sys.modules["openvino_telemetry"] = None  # it then has nothing to report with
import openvino  # noqa: E402


def load(self, graph, external=None, on_gpu=False):
    self.concurrency, self.on_gpu, self.device = runtime.cores(), False, "CPU, OpenVINO"
    model = openvino.Core().read_model(graph)
    model.reshape([1, 320, 576, 8])
    options = {
        "NUM_STREAMS": self.concurrency,
        "INFERENCE_NUM_THREADS": self.concurrency,
        "ENABLE_CPU_PINNING": False,
    }
    compiled, own = openvino.compile_model(model, "CPU", options), threading.local()

    def run(batch):
        if not hasattr(own, "request"):
            own.request = compiled.create_infer_request()
        own.request.start_async(batch, share_inputs=True)
        own.request.wait()
        return [tensor.data.copy() for tensor in own.request.output_tensors]

    self.run = run


runtime.OnnxNetwork.__init__ = load
main()
