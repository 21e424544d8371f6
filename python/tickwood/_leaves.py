"""What leaves are written with: the base of an action class, and the handles that a leaf can ask for."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, TypeVar

from ._errors import EntryError
from ._status import Status

T = TypeVar("T")


class Action(ABC):
    """An action with a halt. Each run is a new object, whose `__init__` gets the world and the ports.

    A run goes `start`, `issue`, then `resume` on each tick until it finishes or gets `halt`. Send commands in
    `issue`: it comes after the actions that this one displaces have been halted and have stopped.
    """

    issues: ClassVar[bool] = True
    """Set it to false if there are no commands to send, as in a simulation. Then `issue` is never called, and the
    action waits for no other: `resume` and `halt` can follow `start` at once."""

    def start(self) -> Status | bool | None:
        """May finish at once. Like `__init__`, it must set nothing going, as no halt follows before `issue`."""
        return None

    def issue(self) -> None:  # noqa: B027
        """Sends the commands, once a run, at the end of a tick."""

    @abstractmethod
    def resume(self) -> Status | bool:
        """Says how the run is going. It must not block."""

    @abstractmethod
    def halt(self) -> None:
        """Stops the run. This also follows an exception, but not a SUCCESS or a FAILURE."""

    def has_stopped(self) -> bool:
        """Asked after `halt`, and then on each tick. Other actions wait to issue until it is true."""
        return True


class Input(Generic[T]):
    """A port that is read afresh on each tick of a run, where a plain parameter is read once."""

    __slots__ = ("_held",)

    def __init__(self) -> None:
        self._held: tuple[T] | tuple[()] = ()

    def get(self) -> T:
        """The value. It raises `EntryError` if the entry is unset."""
        if not self._held:
            raise EntryError("the port's entry has no value")
        return self._held[0]

    @property
    def is_set(self) -> bool:
        """Whether the entry has a value."""
        return bool(self._held)

    def _refresh(self, is_set: bool, value: T) -> None:
        self._held = (value,) if is_set else ()


class Output(Generic[T]):
    """A port that a leaf writes. The entry changes when the leaf returns or yields, or for a task, in the next tick."""

    __slots__ = ("_written",)

    def __init__(self) -> None:
        self._written: tuple[T] | None = None

    def set(self, value: T) -> None:
        """Writes the value."""
        self._written = (value,)

    def _take(self) -> tuple[T] | None:
        written, self._written = self._written, None
        return written


class InOut(Input[T]):
    """A port that a leaf reads and writes. The XML must give it a `{key}`."""

    __slots__ = ("_is_written",)

    def __init__(self) -> None:
        super().__init__()
        self._is_written = False

    def set(self, value: T) -> None:
        """Writes the value."""
        self._held, self._is_written = (value,), True

    def _refresh(self, is_set: bool, value: T) -> None:
        # A task may have written since the last tick, and that is newer.
        if not self._is_written:
            super()._refresh(is_set, value)

    def _take(self) -> tuple[T] | tuple[()] | None:
        is_written, self._is_written = self._is_written, False
        return self._held if is_written else None


class Call:
    """A parameter of this type tells a leaf about the tick that it is in."""

    __slots__ = ("is_restart", "is_starting", "name", "now", "number", "tick")

    now: float
    """The tick's time, in seconds."""
    tick: int
    """The tick's number, from 1."""
    is_starting: bool
    """For a plain function that is an action, whether this is the first call of a run."""
    is_restart: bool
    """Whether this run takes the place of one that a crash or a pause cut short, and which may have done its work."""
    name: str
    """The node's `name`, else its type."""
    number: int
    """The node's place in pre-order, from 1."""

    def _refresh(self, _: bool, news: tuple[tuple[float, int], bool, bool, str, int]) -> None:
        (self.now, self.tick), self.is_starting, self.is_restart, self.name, self.number = news
