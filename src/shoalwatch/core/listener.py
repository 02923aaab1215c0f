"""How a long job tells its caller what it is doing."""


class Listener:
    """Ignores everything. Subclass it to show progress."""

    def say(self, message: str) -> None:
        """Something that the user should know."""

    def advance(self, task: str, done: float, total: float) -> None:
        """`done` of `total` parts of the named task are finished."""

    def finished(self, deployment: str) -> None:
        """This deployment's results are now in the record."""


SILENT = Listener()
