"""The package's exceptions. The native part raises them too."""


class Failure(Exception):
    """Raise this in a leaf to answer FAILURE with a reason. It is an answer, not an error."""


class Error(Exception):
    """The base of Tickwood's own errors."""


class LoadError(Error):
    """A tree did not load. The message has every problem, each with its source excerpt."""


class TickError(Error):
    """A script failed, or a port could not be read. The tree has been halted, and can be ticked again."""

    node_path: str


class EntryError(Error, KeyError):
    """The main tree has no such entry, it has no value, or its ports could not take the value."""

    # `KeyError` would put the message in quotes.
    __str__ = Exception.__str__


class SnapshotError(Error):
    """A snapshot could not be made, written, read or restored."""


class BusyError(Error, RuntimeError):
    """The instance is being ticked: by another thread, by a runner, or by the tick that called this leaf."""


class InconclusiveError(Error):
    """A search ran out of its budget, or could not stand for all values of an entry. Nothing is proved."""
