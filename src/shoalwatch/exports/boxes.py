"""The counted detections as COCO, YOLO, VIAME CSV and MOT."""

import csv
import json
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from shoalwatch.core.analysis import Analysis, Part, TrackedDetections
from shoalwatch.core.detections import areas, box_sizes, centres
from shoalwatch.core.masks import polygon_area
from shoalwatch.exports.request import ExportRequest
from shoalwatch.imaging.drawing import to_jpeg
from shoalwatch.results.layout import file_stem
from shoalwatch.results.table_files import as_text
from shoalwatch.video.reread import reread_frames
from shoalwatch.video.stills import is_still


def write_coco(request: ExportRequest, folder: Path) -> None:
    """Frames are not copied: each image names its video and its index, as in kwcoco."""
    coco: dict[str, Any] = {
        "info": {"description": request.credit},
        "licenses": [],
        "videos": [],
        "images": [],
        "annotations": [],
    }
    taxa, tracks = dict[str, int](), dict[tuple[str, int], int]()
    for analysis, part, rows in _sampled_files(request):
        if video := not is_still(part.path):
            coco["videos"].append(
                {"id": len(coco["videos"]) + 1, "name": part.name, "file_name": str(part.path)}
            )
        for row in rows:
            sample, fish = analysis.samples[row], _counted_at(analysis, row)
            image = {
                "id": len(coco["images"]) + 1,
                "file_name": str(part.path),
                "width": int(sample["width"]),
                "height": int(sample["height"]),
            }
            if video:
                image |= {
                    "file_name": f"{_stem(part)}_{sample['frame']:07}.jpg",
                    "video_id": len(coco["videos"]),
                    "frame_index": int(sample["frame"]),
                    "timestamp": float(sample["file_time_s"]),
                }
            coco["images"].append(
                image | {"site": analysis.deployment.metadata.get("site", analysis.deployment.name)}
            )
            for track, box, score, taxon, outline in _instances(analysis, fish):
                coco["annotations"].append(
                    {
                        "id": len(coco["annotations"]) + 1,
                        "image_id": image["id"],
                        "category_id": taxa.setdefault(taxon, len(taxa) + 1),
                        "track_id": tracks.setdefault((analysis.deployment.name, track), len(tracks) + 1),
                        "bbox": _round([*box[:2], *box_sizes(box)]),
                        "area": round(
                            polygon_area(outline) if len(outline) else float(areas(box[None])[0]), 2
                        ),
                        "iscrowd": 0,
                        "score": score,
                        "segmentation": [_round(outline)] if len(outline) else [],
                    }
                )
    coco["tracks"] = [{"id": number, "name": f"{name} {track}"} for (name, track), number in tracks.items()]
    coco["categories"] = [
        {"id": number, "name": taxon, "supercategory": "fish"} for taxon, number in taxa.items()
    ]
    (folder / "annotations.json").write_text(json.dumps(coco), "utf-8")


def write_yolo(request: ExportRequest, folder: Path) -> None:
    """With every sampled frame as a JPEG. Where a frame has any mask, its other boxes are polygons too."""
    taxa = dict[str, int]()
    for name in "images", "labels":
        (folder / name).mkdir()
    for analysis, part, rows in _sampled_files(request):
        for done, (row, frame) in enumerate(
            reread_frames(analysis.deployment.parts, analysis.samples, rows, lambda size: size), 1
        ):
            stem, fish, lines = (
                f"{_stem(part)}_{analysis.samples['frame'][row]:07}",
                _counted_at(analysis, row),
                [],
            )
            for _, box, _, taxon, outline in _instances(analysis, fish):
                points = np.array([centres(box), box_sizes(box)])
                if fish.detections.outlines is not None:
                    points = outline if len(outline) else box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)
                lines.append(
                    " ".join(
                        map(
                            str,
                            [
                                taxa.setdefault(taxon, len(taxa)),
                                *_round((points / frame.size).clip(0, 1), 6),
                            ],
                        )
                    )
                    + "\n"
                )
            (folder / "images" / f"{stem}.jpg").write_bytes(to_jpeg(frame.image, 92))
            (folder / "labels" / f"{stem}.txt").write_text("".join(lines), "utf-8")
            request.listener.advance(f"Copying frames of {part.name}", done, len(rows))
    config = yaml.safe_dump(
        {"train": "images", "val": "images", "names": dict(enumerate(taxa))}, allow_unicode=True
    )
    (folder / "data.yaml").write_text(
        f"# val repeats train. Set whole videos aside before you trust a score.\n{config}", "utf-8"
    )


def write_viame(request: ExportRequest, folder: Path) -> None:
    """A table for each video, numbered at its own rate, which the header gives; and one for all stills."""
    stills, images, numbers = [], 0, dict[tuple[str, int], int]()
    for analysis, part, rows in _sampled_files(request):
        if is_still(part.path):
            for track, *rest in _viame_rows(analysis, rows[0], part.name, images):
                stills.append(
                    [numbers.setdefault((analysis.deployment.name, track), len(numbers) + 1), *rest]
                )
            images += 1
            continue
        last, times = analysis.samples[rows[-1]], analysis.samples["file_time_s"][rows].tolist()
        fps = round(last["frame"] / last["file_time_s"], 4) if last["frame"] and last["file_time_s"] else 1
        stamps = (f"{datetime.min + timedelta(seconds=time_s):%H:%M:%S.%f}" for time_s in times)
        places = zip(rows, stamps, (round(time_s * fps) for time_s in times), strict=True)
        _write_viame(
            folder / f"{_stem(part)}.csv",
            [f"fps: {fps:g}"],
            (line for place in places for line in _viame_rows(analysis, *place)),
        )
    if images:
        _write_viame(folder / "all stills.csv", [], stills)


def _viame_rows(analysis: Analysis, row: int, where: str, frame: int) -> Iterator[list]:
    for track, box, score, taxon, outline in _instances(analysis, _counted_at(analysis, row)):
        polygon = [" ".join(map(str, ["(poly)", *_round(outline)]))] if len(outline) else []
        yield [track, as_text(where), frame, *_round(box), score, -1, as_text(taxon), score, *polygon]


def _write_viame(path: Path, metadata: list[str], lines: Iterable[list]) -> None:
    titles = "# track,image or time,frame,left,top,right,bottom,score,length,class,score"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerows([titles.split(","), ["# metadata", *metadata, 'exported_by: "shoalwatch"']])
        writer.writerows(lines)


def write_mot(request: ExportRequest, folder: Path) -> None:
    """A tracker's results, with frames and pixels counted from 1. The format has no place for species."""
    for analysis, part, rows in _sampled_files(request):
        with (folder / f"{_stem(part)}.txt").open("w", encoding="utf-8", newline="") as file:
            for row in rows:
                for track, box, score, _, _ in _instances(analysis, _counted_at(analysis, row)):
                    cells = (
                        analysis.samples["frame"][row] + 1,
                        track,
                        *_round([*box[:2] + 1, *box_sizes(box)]),
                        score,
                        -1,
                        -1,
                        -1,
                    )
                    file.write(",".join(map(str, cells)) + "\n")


def _sampled_files(request: ExportRequest) -> Iterator[tuple[Analysis, Part, list[int]]]:
    """Each file that was seen, with its samples. No two have one stem."""
    stems = set()
    for analysis in request.analyses():
        for place in np.unique(analysis.samples["part"]):
            part = analysis.deployment.parts[place]
            if _stem(part).casefold() in stems or not part.fingerprint:
                part = Part(part.path, f"{analysis.deployment.name} {place}.x", part.fingerprint)
            stems.add(_stem(part).casefold())
            yield analysis, part, np.flatnonzero(analysis.samples["part"] == place).tolist()


def _stem(part: Part) -> str:
    return file_stem(part.name.rpartition(".")[0] or part.name)


def _counted_at(analysis: Analysis, row: int) -> TrackedDetections:
    here = analysis.tracked.at(row)
    return here[here.counted]


def _instances(
    analysis: Analysis, fish: TrackedDetections
) -> Iterable[tuple[int, np.ndarray, float, str, np.ndarray]]:
    found = fish.detections
    taxa = [analysis.taxa[label] for label in found.classes]
    return zip(
        fish.tracks.tolist(), found.boxes, found.scores.tolist(), taxa, found.each_outline(), strict=True
    )


def _round(values: Any, places: int = 2) -> list[float]:
    return np.ravel(values).astype(float).round(places).tolist()
