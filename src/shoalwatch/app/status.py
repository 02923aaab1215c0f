"""What is done and what is left. The page asks every second, so this reads no detections."""

from dataclasses import asdict

from shoalwatch.app.history import step_view
from shoalwatch.app.views import Json
from shoalwatch.app.workspace import Workspace


def status_view(workspace: Workspace) -> Json:
    session, record = workspace.session, workspace.record
    with session.lock:
        workspace.announce_finished()
        counts, revision = workspace.counts.by_deployment(), session.revision
        undo, redo = step_view(record.reviews.next_undo()), step_view(record.reviews.next_redo())
    checks, statuses = [each.checks for each in counts.values()], list(record.statuses().values())
    return {
        "revision": revision,
        "folder": str(workspace.folder),
        "footage_chosen": bool(workspace.choices.inputs),
        "purpose": workspace.choices.purpose,
        "deployments": {
            "analysed": len(statuses),
            "incomplete": sum(status != "complete" for status in statuses),
            "left_out": len(record.excluded()),
            "waiting": len(workspace.waiting()),
            "to_recount": len(workspace.to_recount()),
        },
        "unfinished": bool(workspace.choices.planned),
        "max_ns": {
            "total": sum(map(len, checks)),
            "confirmed": sum(map(sum, checks)),
            "deployments_left": sum(not all(each) for each in checks),
            "up_to_date": workspace.counts.up_to_date,
        },
        "lengths": _lengths(workspace),
        "passage": _passage(workspace),
        "analysis": asdict(workspace.analysis.status),
        "calibration": asdict(workspace.calibrating.status),
        "training": asdict(workspace.training.status),
        "export": asdict(workspace.exporting.status),
        "verifying": workspace.verifier.busy,
        "tables_up_to_date": workspace.publisher.up_to_date,
        "failures": [worker.failure for worker in session.workers if worker.failure],
        "undo": undo,
        "redo": redo,
    }


def _lengths(workspace: Workspace) -> Json:
    pairs = workspace.proposer.by_deployment()
    known = [counts for counts in pairs.values() if counts]
    calibrated = [counts for counts in known if counts.calibrated]
    return {
        "pairs": len(pairs),
        "uncalibrated": len(known) - len(calibrated),
        "fish": sum(each.fish for each in calibrated),
        "checked": sum(each.checked for each in calibrated),
        "proposing": workspace.proposer.busy,
        "up_to_date": len(known) == len(pairs),
    }


def _passage(workspace: Workspace) -> Json:
    is_counted_pass = workspace.choices.purpose == "passage" and not workspace.analysis.running
    crossings = [each.crossing for each in workspace.crossings.ordered()]
    return {
        "total": len(crossings),
        "checked": sum(bool(each.verdict) for each in crossings),
        "doubtful": sum(bool(each.reasons) and not each.verdict for each in crossings),
        "lacks_line": workspace.crossings.lacks_line() if is_counted_pass else None,
    }
