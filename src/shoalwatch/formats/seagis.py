"""One camera's parameters, as SeaGIS CAL exports them as text."""

from pathlib import Path
from typing import NamedTuple

from shoalwatch.core.errors import InputError, parse_errors
from shoalwatch.formats.numbers import number
from shoalwatch.formats.sheet import Table, column_key, has_header

_UNITS = {"focal_length": "mm", "x_pixel_size": "mm", "camera_x": "mm", "omega": "degrees"}


class SeaGisCamera(NamedTuple):
    """Named as in the file. Lengths are in millimetres, angles in degrees, and y is up."""

    image_columns: float
    image_rows: float
    x_pixel_size: float
    y_pixel_size: float
    x_pp_offset: float
    y_pp_offset: float
    focal_length: float
    radial_distortion_k3: float
    radial_distortion_k5: float
    radial_distortion_k7: float
    decentring_distortion_p1: float
    decentring_distortion_p2: float
    orthogonality: float
    affinity: float
    camera_x: float
    camera_y: float
    camera_z: float
    omega: float
    phi: float
    kappa: float


def _is_header(keys: list[str]) -> bool:
    return {"name", "data", "units"} <= set(keys)


def is_seagis_export(path: Path) -> bool:
    return has_header(path, _is_header)


def read_seagis_camera(path: Path) -> SeaGisCamera:
    table, values = Table(path, _is_header, "camera parameters from SeaGIS CAL (Name, Data, Units)"), {}
    for line, row in table:
        if (key := column_key(row.get("name", ""))) in SeaGisCamera._fields:
            with parse_errors(path, f"line {line}"):
                if key in values:
                    raise ValueError(f"{row['name']} is given twice. Each file must hold one camera")
                if key in _UNITS and row.get("units", _UNITS[key]).casefold() != _UNITS[key]:
                    raise ValueError(f"{row['name']} is in {row['units']}, and must be in {_UNITS[key]}")
                values[key] = number(row.get("data", ""), table.decimal_mark)
    if missing := [key.replace("_", " ") for key in SeaGisCamera._fields if key not in values]:
        raise InputError(f"{path} does not give the camera's {', '.join(missing)}. Export it again from CAL.")
    if faulty := [key for key in (*SeaGisCamera._fields[:4], "focal_length") if values[key] <= 0]:
        raise InputError(f"{path}: the {faulty[0].replace('_', ' ')} must be above zero.")
    return SeaGisCamera(**values)
