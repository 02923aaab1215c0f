"""Whether an NVIDIA GPU can be used, and batches for it."""

import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from queue import SimpleQueue

import numpy as np
import onnxruntime
from onnxruntime.datasets import get_example

CUDA = "CUDAExecutionProvider"
PROVIDERS = [(CUDA, {"cudnn_conv_algo_search": "HEURISTIC"}), "CPUExecutionProvider"]
"""A full search for the best convolution would start afresh at every size of batch."""


@cache
def cuda_works() -> bool:
    """The GPU build of the runtime may be installed with no card, driver or CUDA libraries."""
    if CUDA not in onnxruntime.get_available_providers():
        return False
    onnxruntime.set_default_logger_severity(4)
    onnxruntime.preload_dlls()
    try:
        trial = onnxruntime.InferenceSession(
            get_example("sigmoid.onnx"), providers=PROVIDERS, enable_fallback=False
        )
    except Exception:  # the runtime's errors share no narrower base
        return False
    return CUDA in trial.get_providers()


class Batcher:
    """Threads each bring one frame. All that came while the last batch ran make the next."""

    def __init__(self, run: Callable[[np.ndarray], list[np.ndarray]]) -> None:
        self._run, self._lock = run, threading.Lock()
        self._waiting: SimpleQueue[tuple[np.ndarray, Future]] = SimpleQueue()

    def __call__(self, frame: np.ndarray) -> list[np.ndarray]:
        self._waiting.put((frame, result := Future[list[np.ndarray]]()))
        with self._lock:
            if not result.done():
                self._run_waiting()
        return result.result()

    def _run_waiting(self) -> None:
        by_shape = defaultdict(list)
        while not self._waiting.empty():
            frame, result = self._waiting.get()
            by_shape[frame.shape].append((frame, result))
        for requests in by_shape.values():
            frames, results = zip(*requests, strict=True)
            try:
                outputs = self._run(np.concatenate(frames))
            except Exception as error:  # each waiting thread raises it
                for result in results:
                    result.set_exception(error)
            else:
                for row, result in enumerate(results):
                    result.set_result([output[row : row + 1] for output in outputs])
