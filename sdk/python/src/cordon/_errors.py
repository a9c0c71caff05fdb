class CordonError(Exception):
    """Cordon did not do what was asked. Nothing ever runs unconfined in its place."""


class NotInstalledError(CordonError):
    """There is no `cordon` in PATH, other than where a cell could have put it."""


class DaemonError(CordonError):
    """cordond is not running, or does not answer."""


class ProfileError(CordonError):
    """A profile, a rule or the workspace is wrong."""


class CellEndedError(CordonError):
    """The cell was closed or killed, or ran out of time."""
