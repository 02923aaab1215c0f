"""Run in the peers' environment: YOLO26n, untrained, which costs the same as trained.

peer_yolo.py export          write the weights, and OpenVINO and ONNX exports, into this folder
peer_yolo.py MODEL CLIP STEP track every STEP-th frame with ByteTrack
"""

import sys

from ultralytics import YOLO

SIZE = 384, 640

if sys.argv[1] == "export":
    YOLO("yolo26n.yaml").save("yolo26n.pt")
    for kind in "openvino", "onnx":
        YOLO("yolo26n.pt").export(format=kind, imgsz=SIZE)
else:
    model, clip, step = sys.argv[1:]
    options = {"imgsz": SIZE, "vid_stride": int(step), "tracker": "bytetrack.yaml", "verbose": False}
    print(sum(1 for _ in YOLO(model, task="detect").track(clip, stream=True, **options)), "frames")
