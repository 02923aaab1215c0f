"""Messages name the options of the commands. For the page, they name its controls instead."""

import re

REPLACEMENTS = {
    r"Give that footage too, choose another folder, or add --overwrite --discard-others[^.]*\.": (
        "Add that footage in the Footage step, or go back to the earlier settings."
    ),
    r"Choose another folder, or add --overwrite[^.]*\.": "",
    r"Give that as --species, or add --overwrite": "Choose that in the settings, or go on",
    r"Give it again as --deployments, or add --overwrite": "Choose it again in the Footage step, or go on",
    r"Give them in a sheet, with --deployments": "Add them to your sheet, and export again",
    r", or with --timezone": ", or give the time zone above",
    r"Give it as an option, such as --timezone[^\n]*": "Give it in the settings, such as America/New_York.",
    r"by adding one of:(\n +--column[^\n]*)+": "by choosing this sheet in the Footage step.",
    r"To correct one, add --column[^\n]*": "You can correct these in the Footage step.",
    r"A --species-list": "A species list, added under Taxa,",
    r"until you use `include`": "until you bring them back",
    r"Say which, by adding one of:(\n +--date-order[^\n]*)+": "Say which in the Footage step.",
    r"Run the same `shoalwatch analyse` command again": "Start counting again in the Footage step",
    r"Add --timezone": "Give the time zone in the settings",
    r"the time of --timezone": "the local time",
    r"Make (a rig|them) with `shoalwatch calibrate`": r"Make \1 under Calibrate",
    r"give its folder as --calibration": "use its folder under Calibrate",
    r"^--calibration:?": "The calibration",
    r"^--board": "The board",
    r"\. --board counts": ". Its size counts",
    r"--board": "the board's size",
    r"^--square": "The square",
    r"^--size": "The size",
    r"--size": "the size",
    r"^--camera-clock": "The cameras' clock",
    r"^--date-order": "The order of dates",
    r"^--start": "The start",
    r"^--duration": "The soak time",
    r"^--time-lapse": "The time between frames",
    r"^--timezone": "The time zone",
    r"^--rate": "The rate",
    r"--rate (\S+\d|\d|all)": r"\1 frames a second",
    r"no --skim": "a fuller effort",
    r"--skim": "the quick effort",
    r"as with --thorough": "as with the thorough effort",
}


def for_page(message: str) -> str:
    for pattern, replacement in REPLACEMENTS.items():
        message = re.sub(pattern, replacement, message)
    return message.strip()


def with_answers(question: str) -> dict[str, object]:
    """A question that lists a value of an option on each later line, with what that value would mean."""
    answers = re.findall(r"\n +--\S+ (\S+) +(.+)", question)
    return {"question": question.partition(" Say which")[0], "answers": answers}


def needs_overwrite(message: str) -> bool:
    """Whether something was refused only because it would replace what is there."""
    return "--overwrite" in message and "--discard-others" not in message
