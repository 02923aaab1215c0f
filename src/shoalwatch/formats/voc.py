"""Pascal VOC: an XML file for each image."""

from pathlib import Path
from xml.etree import ElementTree

from shoalwatch.core.errors import parse_errors
from shoalwatch.core.limits import within_limit
from shoalwatch.formats.dataset_builder import DatasetBuilder
from shoalwatch.formats.media import MediaIndex, displayed_size
from shoalwatch.formats.numbers import decimal_point


def read_voc(path: Path, media: MediaIndex, builder: DatasetBuilder) -> None:
    with parse_errors(path):
        root = ElementTree.parse(within_limit(path)).getroot()
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2].lower()
        if root.tag != "annotation":
            raise ValueError(f"it is not Pascal VOC: its root is <{root.tag}>, not <annotation>")
        try:  # files are often renamed in pairs, and the name inside goes stale
            image = media.find(str(path.with_suffix("")))
        except ValueError:
            image = media.find(root.findtext("filename") or path.stem)
        width, height = (round(_number(root, f"size/{side}", "0")) for side in ("width", "height"))
        labelled = builder.add_frame(image, (width, height) if width and height else displayed_size(image))
    for number, item in enumerate(root.findall("object"), 1):
        with parse_errors(path, f"object {number}"):
            left, top, right, bottom = (
                _number(item, f"bndbox/{edge}") for edge in ("xmin", "ymin", "xmax", "ymax")
            )
            difficult = (item.findtext("difficult") or "").strip().lower() in ("1", "true")
            name = None if difficult else item.findtext("name") or ""
            builder.add_box(labelled, f"{path}, object {number}", (left - 1, top - 1, right, bottom), name)


def _number(parent: ElementTree.Element, tag: str, default: str = "") -> float:
    if not (text := (parent.findtext(tag) or "").strip() or default):
        raise ValueError(f"<{tag}> is missing")
    return float(decimal_point(text))
