"""What the person chose to analyse, and how. The results folder keeps it, so that a run can be resumed."""

import csv
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field

from shoalwatch.analysis.config import AnalysisConfig, as_paths
from shoalwatch.analysis.discovery import Discovery, discover
from shoalwatch.analysis.plan import Plan, plan
from shoalwatch.app.fields import Typed
from shoalwatch.core.analysis import RunSettings
from shoalwatch.core.errors import parse_errors
from shoalwatch.core.files import atomic_write
from shoalwatch.formats.times import option_seconds

CHOICES, CORRECTED_SHEET = "app.json", "corrected-deployments.csv"
SHEET_COLUMNS = {
    "deployment": "deployment",
    "file": "file",
    "right_file": "right-file",
    "calibration_file": "calibration",
    "start_s": "start:s",
    "duration_s": "duration:s",
    "interval_s": "interval:s",
}


class Correction(BaseModel):
    """The person's own name and window for one deployment."""

    name: Annotated[str, Field(min_length=1, max_length=200)]
    start: Typed
    duration: Typed
    footage: Typed = ""
    """Its first file's fingerprint, so that another card with the same names does not inherit this."""

    def window_s(self) -> tuple[float | None, float | None]:
        """With no start, counting starts at touchdown."""
        start_s = option_seconds("The start", self.start, may_be_zero=True) if self.start else None
        return start_s, option_seconds("The soak time", self.duration) if self.duration else None


class Choices(BaseModel):
    """Options are kept as they were typed. An empty one takes its default."""

    purpose: Literal["survey", "passage"] = "survey"
    """It decides the steps that the page leads through."""
    inputs: Annotated[list[Typed], Field(max_length=2000)] = []
    sheet: Typed = ""
    columns: dict[Typed, Typed] = {}
    corrections: dict[Typed, Correction] = {}
    """By the name that the deployment would otherwise have."""
    start: Typed = ""
    duration: Typed = ""
    timezone: Typed = ""
    date_order: Typed = ""
    camera_clock: Typed = ""
    calibration: Typed = ""
    time_lapse: Typed = ""
    rate: Typed = "5"
    effort: Literal["standard", "thorough", "skim"] = "standard"
    detector: Typed = "general"
    species: Typed = ""
    planned: list[str] = []
    """The deployments that the latest run set out to analyse, until it has finished."""

    @classmethod
    def load(cls, folder: Path, settings: RunSettings | None) -> Self:
        """A folder that the command line made has none, and offers the settings of its results."""
        if (path := folder / CHOICES).is_file():
            with parse_errors(path):
                return cls.model_validate_json(path.read_bytes())
        if not settings:
            return cls()
        thorough = settings.detector == "general" and not settings.fast_detector
        return cls(
            purpose="passage" if settings.line else "survey",
            timezone=settings.timezone or "",
            rate=f"{settings.rate:g}" if settings.rate else "all",
            effort="skim" if settings.skim else "thorough" if thorough else "standard",
            detector=settings.detector,
            species=settings.species.name if settings.species else "",
        )

    def save(self, folder: Path) -> None:
        with atomic_write(folder / CHOICES) as unfinished:
            unfinished.write_text(self.model_dump_json(indent=1), "utf-8")

    def checked(self) -> Self:
        """Refuse an option that cannot be read, and tie each new correction to its footage."""
        AnalysisConfig.parse(**self._footage_options(), rate=self.rate or 5)
        if all(each.footage for each in self.corrections.values()):
            return self
        footage = {each.name: each.parts[0].fingerprint for each in self._discover().deployments}
        corrections = {
            name: each.model_copy(update={"footage": each.footage or footage.get(name, "")})
            for name, each in self.corrections.items()
        }
        for each in corrections.values():
            each.window_s()
        return self.model_copy(update={"corrections": corrections})

    def plan(self, folder: Path) -> Plan:
        """The columns are always those of the person's own sheet."""
        own = plan(self.inputs, **self._footage_options())
        if own.questions or not self.corrections:
            return own
        return replace(own, deployments=plan(self.inputs, **self._corrected_options(folder)).deployments)

    def config(self, folder: Path, **others: Any) -> AnalysisConfig:
        return AnalysisConfig.parse(
            **(self._corrected_options(folder) if self.corrections else self._footage_options()),
            rate=self.rate or 5,
            detector=self.detector,
            species=self.species or None,
            thorough=self.effort == "thorough",
            skim=self.effort == "skim",
            **others,
        )

    def _shared_options(self) -> dict[str, Any]:
        """Those that hold with the person's sheet and with the corrected one."""
        names = "timezone", "date_order", "camera_clock", "calibration"
        return {name: getattr(self, name) or None for name in names}

    def _footage_options(self) -> dict[str, Any]:
        return self._shared_options() | {
            "deployments": self.sheet or None,
            "columns": self.columns if self.sheet else {},
            "start": self.start or None,
            "duration": self.duration or None,
            "time_lapse": self.time_lapse or None,
        }

    def _discover(self) -> Discovery:
        return discover(as_paths(self.inputs), AnalysisConfig.parse(**self._footage_options()))

    def _corrected_options(self, folder: Path) -> dict[str, Any]:
        """Corrections go into a sheet of our own, since the person's is never changed."""
        rows = self._corrected_rows()
        titles = list(dict.fromkeys(title for row in rows for title, cell in row.items() if cell != ""))
        with (
            atomic_write(folder / CORRECTED_SHEET) as unfinished,
            unfinished.open("w", encoding="utf-8-sig", newline="") as file,
        ):
            writer = csv.DictWriter(file, titles, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(rows)
        columns = {title: SHEET_COLUMNS.get(title, "metadata") for title in titles}
        return self._shared_options() | {"deployments": folder / CORRECTED_SHEET, "columns": columns}

    def _corrected_rows(self) -> list[dict[str, object]]:
        found, rows = self._discover(), []
        for deployment in found.deployments:
            name, (start_s, duration_s) = deployment.name, deployment.requested
            rigs = [path for path in found.calibrations.get(name, []) if path != Path(self.calibration)]
            if (own := self.corrections.get(name)) and own.footage == deployment.parts[0].fingerprint:
                name, (start_s, duration_s) = own.name, own.window_s()
            cells: dict[str, object] = {
                "deployment": name,
                "file": ";".join(part.name for part in deployment.parts),
                "right_file": ";".join(part.name for part in deployment.right_parts),
                "calibration_file": ";".join(str(path.absolute()) for path in rigs),
                "start_s": "" if start_s is None else start_s,
                "duration_s": duration_s or "",
                "interval_s": deployment.parts[0].frame_interval_s or "",
            }
            rows.append(cells | {key: cell for key, cell in deployment.metadata.items() if key not in cells})
        return rows
