"""The saved actions of a review. No row is ever deleted, even when its footage is analysed again."""

from typing import TYPE_CHECKING

from shoalwatch.core.actions import Action, SetFrame, dump_action, parse_action

if TYPE_CHECKING:
    from shoalwatch.results.record import Record


class Reviews:
    def __init__(self, record: "Record") -> None:
        self._record = record

    def actions(self, name: str) -> list[Action]:
        query = "SELECT action FROM reviews WHERE name = ? AND NOT undone ORDER BY id"
        return [parse_action(text) for (text,) in self._record.database.execute(query, [name])]

    def reviewed(self) -> set[str]:
        """The deployments that a person has worked on, even if they then undid it all."""
        return {name for (name,) in self._record.database.execute("SELECT DISTINCT name FROM reviews")}

    def confirmed_times(self, name: str) -> list[float]:
        latest = {each.time_s: each.confirmed for each in self.actions(name) if isinstance(each, SetFrame)}
        return [time_s for time_s, confirmed in latest.items() if confirmed]

    def add(self, name: str, action: Action) -> None:
        row = name, self._record.deployment(name).parts[0].fingerprint, dump_action(action)
        with self._record.transaction() as database:
            database.execute("INSERT INTO actions (deployment, footage, action) VALUES (?, ?, ?)", row)

    def undo(self) -> tuple[str, Action] | None:
        """Take back the latest action that still stands. Gives its deployment, and it."""
        with self._record.transaction() as database:
            query = "SELECT id, name, action FROM reviews WHERE NOT undone ORDER BY id DESC LIMIT 1"
            if not (row := database.execute(query).fetchone()):
                return None
            database.execute("UPDATE actions SET undone = 1 WHERE id = ?", [row[0]])
        return row[1], parse_action(row[2])

    def replace_fingerprint(self, old: str, new: str) -> None:
        """A review of a damaged file also holds for a better copy of it."""
        with self._record.transaction() as database:
            database.execute("UPDATE actions SET footage = ? WHERE footage = ?", [new, old])

    def rename_deployment(self, old: str, new: str) -> None:
        with self._record.transaction() as database:
            database.execute("UPDATE actions SET deployment = ? WHERE deployment = ?", [new, old])
