"""The counted fish as COCO. Frames are not copied: each image names its video and its index, as in kwcoco."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from shoalwatch.core.detections import areas, box_sizes
from shoalwatch.core.masks import polygon_area
from shoalwatch.exports.frames import Instance, SampledFile, rounded, sampled_files
from shoalwatch.exports.request import ExportRequest
from shoalwatch.video.stills import is_still

Entry = dict[str, Any]


def write_coco(request: ExportRequest, folder: Path) -> None:
    videos, images, annotations = list[Entry](), list[Entry](), list[Entry]()
    taxa, tracks = dict[str, int](), dict[str, int]()
    for file in sampled_files(request):
        if not (still := is_still(file.part.path)):
            videos.append({"id": len(videos) + 1, **_video(file)})
        for row in file.rows:
            images.append({"id": len(images) + 1, **_image(file, row, None if still else len(videos))})
            for fish in file.instances(row):
                ids = {
                    "id": len(annotations) + 1,
                    "image_id": len(images),
                    "category_id": taxa.setdefault(fish.taxon, len(taxa) + 1),
                    "track_id": tracks.setdefault(
                        f"{file.analysis.deployment.name} {fish.track}", len(tracks) + 1
                    ),
                }
                annotations.append(ids | _annotation(fish))
    coco = {
        "info": {"description": request.credit},
        "licenses": [],
        "videos": videos,
        "images": images,
        "annotations": annotations,
        "tracks": [{"id": number, "name": name} for name, number in tracks.items()],
        "categories": [
            {"id": number, "name": name, "supercategory": "fish"} for name, number in taxa.items()
        ],
    }
    (folder / "annotations.json").write_text(json.dumps(coco), "utf-8")


def _video(file: SampledFile) -> Entry:
    """DIVE places frames by `annotation_fps`, which is true only of footage at a steady rate."""
    samples = file.analysis.samples[file.rows]
    steady = np.array_equal(np.round(samples["file_time_s"] * file.fps), samples["frame"])
    rate = (
        {"annotation_fps": file.fps}
        if steady and samples["frame"].any() and not file.part.frame_interval_s
        else {}
    )
    return {"name": file.part.name, "file_name": str(file.part.path), **rate}


def _image(file: SampledFile, row: int, video_id: int | None) -> Entry:
    deployment, sample = file.analysis.deployment, file.analysis.samples[row]
    image = {"file_name": str(file.part.path), "width": int(sample["width"]), "height": int(sample["height"])}
    if video_id:
        image |= {
            "file_name": f"{file.image_stem(row)}.jpg",
            "video_id": video_id,
            "frame_index": int(sample["frame"]),
            "timestamp": float(sample["file_time_s"]),
        }
    crowded = {"crowded": True} if sample["crowded"] else {}
    return image | {"site": deployment.metadata.get("site", deployment.name)} | crowded


def _annotation(fish: Instance) -> Entry:
    masked = len(fish.outline) > 0
    return {
        "bbox": rounded([*fish.box[:2], *box_sizes(fish.box)]),
        "area": round(polygon_area(fish.outline) if masked else float(areas(fish.box)), 2),
        "iscrowd": 0,
        "score": fish.score,
        "segmentation": [rounded(fish.outline)] if masked else [],
    }
