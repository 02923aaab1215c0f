"""A farm's settings file. It holds passwords, so no message quotes a value from it that could be one."""

import difflib
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import time, tzinfo
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ByteSize, ConfigDict, Field, ValidationError

from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.core.errors import InputError, ShoalwatchError, UsageError
from shoalwatch.formats.dataset_builder import clean_name
from shoalwatch.formats.dates import parse_timezone
from shoalwatch.formats.sheet import read_text
from shoalwatch.live.mqtt import Broker
from shoalwatch.live.options import (
    QUIET_PERIOD,
    from_environment,
    parse_counting_line,
    parse_feeding,
    parse_meals,
    topic_name,
)
from shoalwatch.models.card import locate, read_card, shipped_names
from shoalwatch.results.layout import file_stem
from shoalwatch.video.camera import CameraAddress

LOOPBACK = "127.0.0.1"
_TYPOGRAPHY = str.maketrans("\N{NO-BREAK SPACE}“”„", ' """')
"""What a web page or a word processor makes of spaces and quotes."""


def _with_unit(value: object) -> object:
    """A bare 30 could be seconds or minutes, and bytes or gigabytes."""
    if value not in (0, "0") and not re.search("[a-z:]", str(value), re.IGNORECASE):
        raise ValueError('give its unit, as in "30m" or "20 GB"')
    return str(value).replace(",", ".")


def _as_list(value: object) -> object:
    values = value if isinstance(value, list) else [value]
    return [each.isoformat() if isinstance(each, time) else each for each in values]


_Texts = Annotated[list[str], BeforeValidator(_as_list)]
_Duration = Annotated[str, BeforeValidator(_with_unit)]


class _Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True
    )


class CameraSettings(_Section):
    """But for `record`, these are the arguments of `watch`."""

    name: Annotated[str, Field(min_length=1, max_length=60)]
    source: str
    detector: str = "fast"
    rate: str = "5"
    min_score: float | None = Field(None, gt=0, le=1)
    species: str | None = None
    behaviour: str | None = None
    backbone: str | None = None
    line: str | list[float] | None = None
    upstream: str | None = None
    meals: _Texts = []
    from_above: bool = False
    feed_when: _Texts = []
    daily_cap: _Duration | None = None
    record: bool = True

    @property
    def folder_name(self) -> str:
        return file_stem(topic_name(self.name))


class AlertSettings(_Section):
    send_to: _Texts = []
    kinds: _Texts | None = None
    quiet_period: _Duration = QUIET_PERIOD


class FarmSettings(_Section):
    folder: Path
    host: Annotated[str, Field(min_length=1)] = LOOPBACK
    port: int = Field(8750, ge=0, le=65535)
    quota: Annotated[ByteSize, BeforeValidator(_with_unit), Field(gt=0)] = ByteSize(20 * 10**9)
    timezone: str | None = None
    mqtt: str | None = None
    alerts: AlertSettings = AlertSettings()
    camera: list[CameraSettings]

    @property
    def zone(self) -> tzinfo | None:
        return parse_timezone(self.timezone) if self.timezone else None


_SHARED = set(CameraSettings.model_fields) - {"name", "source"}
"""These may also stand at the top of the file, for all cameras."""
_PLACES = {
    "at the top of the file, above any line in [brackets]": FarmSettings.model_fields,
    "under [alerts]": AlertSettings.model_fields,
    "under a [[camera]]": CameraSettings.model_fields,
}


def read_settings(path: Path) -> FarmSettings:
    """Its paths are made absolute, from the file's own folder."""
    given, beside = _read_toml(path), path.absolute().parent
    shared = {key: given.pop(key) for key in _SHARED & given.keys()}
    cameras = given.get("camera")
    if not (cameras and isinstance(cameras, list) and all(isinstance(each, dict) for each in cameras)):
        raise UsageError(f"{path} names no camera. Begin each with a line [[camera]], in double brackets.")
    given["camera"] = [_with_paths(shared | each, beside) for each in cameras]
    given["folder"] = _located(str(given.get("folder", f"{path.stem}-data")), beside)
    try:
        farm = FarmSettings.model_validate(given)
    except ValidationError as error:  # its own text quotes the values
        faults = dict.fromkeys(_describe(each) for each in error.errors())
        raise UsageError(f"{path}: {' '.join(faults)}") from None
    with naming_settings(str(path)):
        _check_farm(farm)
    for camera in farm.camera:
        with naming_settings(f"{path}, camera {camera.name}"):
            _check_camera(camera, farm)
    return farm


@contextmanager
def naming_settings(place: str) -> Iterator[None]:
    """Make errors that name the options of `watch` name the settings instead."""
    try:
        yield
    except ShoalwatchError as error:
        message = re.sub(
            r"--([a-z-]+)|SOURCE", lambda found: (found[1] or "source").replace("-", "_"), str(error)
        )
        raise type(error)(f"{place}: {message}") from None


def model_states(model: str | Path | None) -> list[str]:
    return read_card(locate(model), "behaviour").labels if model else []


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path).translate(_TYPOGRAPHY))
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        place = f"line {line[1]}" if line else "last line"
        raise InputError(
            f"{path}, {place}: this cannot be read. Write each setting once, "
            'as name = "text", and begin each camera with [[camera]]. '
            "Put a path with \\ in single quotes."
        ) from None


def _located(text: str, beside: Path) -> Path:
    return Path.home() / text[2:] if text.startswith("~/") else beside / text.strip()


def _with_paths(camera: dict[str, Any], beside: Path) -> dict[str, Any]:
    found = {
        key: str(_located(text, beside))
        for key in ("source", "detector", "species", "behaviour", "backbone")
        if isinstance(text := camera.get(key), str)
        and not re.match(r"\s*(\w+://|env:|video=|/dev/video|\d+\s*$)", text)
        and text not in shipped_names()
    }
    name = camera.get("name")
    return camera | found | ({"name": clean_name(name)} if isinstance(name, str) else {})


def _describe(error: Any) -> str:
    place = error["loc"]
    in_camera = place[0] == "camera" and len(place) > 2
    key = str(place[2] if in_camera else place[1] if place[0] == "alerts" and place[1:] else place[0])
    where = f" of camera {place[1] + 1}" if in_camera else ""
    if error["type"] == "missing":
        return f"The {key}{where} is missing."
    if error["type"] != "extra_forbidden":
        return f"The {key}{where} is wrong: {error['msg'].removeprefix('Value error, ').lower()}."
    if home := next((words for words, keys in _PLACES.items() if key in keys), None):
        return f"The setting {key} belongs {home}."
    near = difflib.get_close_matches(key.lower(), [each for keys in _PLACES.values() for each in keys], 1)
    named = f"called {key}" if re.fullmatch(r"[\w-]{1,30}", key) else "with one of the names used"
    return f"There is no setting {named}." + (f" Did you mean {near[0]}?" if near else "")


def _check_farm(farm: FarmSettings) -> None:
    if farm.timezone:
        parse_timezone(farm.timezone)
    if farm.mqtt:
        Broker(from_environment(farm.mqtt), "")
    folders = [camera.folder_name.casefold() for camera in farm.camera]
    if twice := [camera.name for camera in farm.camera if folders.count(camera.folder_name.casefold()) > 1]:
        raise UsageError(f"Two cameras are called {twice[0]}. Give each a name of its own.")


def _check_camera(camera: CameraSettings, farm: FarmSettings) -> None:
    """All that is quick to check. A fault that shows only once it runs is told on the dashboard."""
    CameraAddress(from_environment(camera.source))
    options = camera.model_dump(include={"rate", "line", "upstream", "behaviour"})
    parse_counting_line(AnalysisConfig.parse(**options))
    parse_meals(camera.meals)
    for model in filter(None, (camera.detector, camera.species)):
        locate(model)
    parse_feeding(camera.feed_when, camera.daily_cap, model_states(camera.behaviour), bool(farm.mqtt))
