"""Make rigs: from a filmed board, from SeaGIS's exports, or from EventMeasure's measurements."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from shoalwatch.core.errors import InputError, UsageError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.formats.eventmeasure_tables import EventMeasureExport
from shoalwatch.stereo.board import Board, parse_pair
from shoalwatch.stereo.board_fit import BoardFit
from shoalwatch.stereo.board_footage import BoardFootage, footage_in
from shoalwatch.stereo.recovery import recover_rig
from shoalwatch.stereo.rig import Rig
from shoalwatch.stereo.rig_file import is_rig_file, load_rig, save_rig
from shoalwatch.video.folders import is_media

UNFIT_FOR_FILES = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^\.')


@dataclass(frozen=True)
class Calibration:
    rigs: dict[Path, Rig]
    """Each under the file in which it was saved."""
    refused: dict[str, str] = field(default_factory=dict)
    """The drops that gave no rig, each with the cause."""

    @property
    def summary(self) -> str:
        lines = [f"{path.name}: {rig.summary}" for path, rig in self.rigs.items()]
        return "\n".join(lines + [f"OpCode {name} gave no rig: {why}" for name, why in self.refused.items()])


def calibrate(
    left: str | Path | None = None,
    right: str | Path | None = None,
    output: str | Path = "rig.json",
    *,
    board: str | None = None,
    square: str | None = None,
    eventmeasure: str | Path | None = None,
    size: str | None = None,
    overwrite: bool = False,
    listener: Listener = SILENT,
) -> Calibration:
    """Calibrate a stereo rig and save it. A poor or impossible fit is refused, with its cause.

    Args:
        left: The left camera's video or folder of stills of a board, or its text export from SeaGIS CAL.
        right: The right camera's.
        output: The rig's file. With `eventmeasure` it is a folder, which gets a rig for each OpCode.
        board: A chessboard's or ChArUco board's inner corners, such as `9x6`.
        square: The side of one square, such as `25mm`.
        eventmeasure: A folder with a campaign's `_Lengths` and `_ImagePtPair` tables.
        size: Of the video that EventMeasure measured, such as `1920x1080`.
        overwrite: Replace a different rig of the same name.
        listener: Hears of progress.
    """
    output = Path(output)
    if eventmeasure is not None:
        if left or right or board or square:
            raise UsageError("--eventmeasure takes no LEFT, RIGHT, --board or --square.")
        if not size:
            raise UsageError("--eventmeasure needs the size of the video, such as --size 1920x1080.")
        if output.is_file():
            raise UsageError(f"{output} is a file. With --eventmeasure, -o is a folder for the rigs.")
        result = _from_eventmeasure(
            Path(eventmeasure), parse_pair(size, "--size", "1920x1080"), output, listener
        )
    elif left is None or right is None:
        raise UsageError("Give the LEFT and the RIGHT camera's footage of a board, or --eventmeasure FOLDER.")
    elif output.is_dir() or (output.exists() and not is_rig_file(output)):
        raise UsageError(f"{output} is there already, and is not a rig. Choose a name such as rig.json.")
    elif board and square:
        result = Calibration(
            {output: _from_board(Path(left), Path(right), Board.parse(board, square), listener)}
        )
    elif board or square or any(Path(side).is_dir() or is_media(Path(side)) for side in (left, right)):
        raise UsageError(
            "Footage of a board needs both --board and --square, as in --board 9x6 --square 25mm."
        )
    else:
        result = Calibration({output: load_rig(left, right)})
    for path, rig in result.rigs.items():
        if path.exists() and not overwrite and not (is_rig_file(path) and load_rig(path) == rig):
            raise UsageError(
                f"{path} holds another rig. Choose another name, or replace it with --overwrite."
            )
    for path, rig in result.rigs.items():
        save_rig(rig, path)
    return result


def _from_board(left: Path, right: Path, board: Board, listener: Listener) -> Rig:
    footage, refusals = BoardFootage(board, listener), []
    for pairs in footage.pairings(footage_in(left), footage_in(right)):
        try:
            return BoardFit(footage.board, footage.sizes["left"], footage.sizes["right"]).rig(pairs)
        except InputError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _from_eventmeasure(folder: Path, size: tuple[int, int], output: Path, listener: Listener) -> Calibration:
    drops, result = EventMeasureExport(folder).measurements(), Calibration({})
    for done, (opcode, rows) in enumerate(drops.items()):
        listener.advance("Fitting rigs", done, len(drops))
        try:
            result.rigs[output / f"{UNFIT_FOR_FILES.sub('_', opcode)}.json"] = recover_rig(rows, size)
        except InputError as error:
            result.refused[opcode] = str(error)
    listener.advance("Fitting rigs", len(drops), len(drops))
    if not result.rigs:
        opcode, cause = next(iter(result.refused.items()))
        raise InputError(f"No drop gave a rig. In OpCode {opcode}, {cause}")
    return result
