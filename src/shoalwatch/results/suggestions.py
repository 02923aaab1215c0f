"""The names that were learned from a person's, for the tracks that nobody has named."""

import json
from collections import defaultdict
from collections.abc import Mapping

from shoalwatch.results.record import Record


def save_suggestions(record: Record, suggestions: Mapping[str, Mapping[int, str]]) -> set[str]:
    """For each deployment, a taxon, `UNKNOWN` or `NOT_FISH` by the model's track number.

    Returns the deployments whose suggestions changed.
    """
    texts = {name: _dump(tracks) for name, tracks in suggestions.items()}
    query = """INSERT INTO suggestions SELECT id, :step, :tracks FROM deployments WHERE name = :name
        ON CONFLICT (deployment) DO UPDATE SET step = :step, tracks = :tracks
        WHERE tracks != :tracks OR step < :renamed"""
    with record.transaction() as database:
        renamed = max((each.step for each in record.reviews.vocabulary.renamings), default=0)
        steps = {"step": record.reviews.latest_step(), "renamed": renamed}
        return {
            name
            for name, text in texts.items()
            if database.execute(query, steps | {"name": name, "tracks": text}).rowcount
        }


def load_suggestions(record: Record, name: str) -> dict[int, str]:
    """A taxon that has been renamed since has its new name."""
    query = "SELECT step, tracks FROM suggestions JOIN deployments ON id = deployment WHERE name = ?"
    with record.transaction() as database:
        step, text = database.execute(query, [name]).fetchone() or (0, "{}")
        vocabulary = record.reviews.vocabulary
    found: dict[int, str] = {}
    for taxon, tracks in json.loads(text).items():
        found |= dict.fromkeys(tracks, vocabulary.taxon(taxon, step))
    return found


def _dump(suggestions: Mapping[int, str]) -> str:
    tracks = defaultdict(list)
    for track, taxon in sorted(suggestions.items()):
        tracks[taxon].append(int(track))
    return json.dumps(tracks, separators=(",", ":"))
