"""Run in the peers' environment: RF-DETR Nano at 640 px, untrained, on every STEP-th frame of CLIP."""

import sys

import cv2
from rfdetr import RFDETRNano

clip, step = sys.argv[1:]
model, video = RFDETRNano(pretrain_weights=None, resolution=640, device="cpu"), cv2.VideoCapture(clip)
index = 0
while video.grab():
    if index % int(step) == 0:
        model.predict(cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2RGB))
    index += 1
