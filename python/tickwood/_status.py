"""What a node answers, and what it holds between ticks."""

from enum import Enum
from typing import Final, NoReturn


class Status(Enum):
    """A tick answers any of these but IDLE, and a node holds any but SKIPPED."""

    IDLE = "IDLE"
    RUNNING = "RUNNING"
    SUCCESS = "SUCCESS"
    FAILURE = "FAILURE"
    SKIPPED = "SKIPPED"

    def __bool__(self) -> NoReturn:
        """`if instance.tick():` would take a FAILURE for true."""
        raise TypeError("a Status is neither true nor false; compare it, as in `status is tickwood.SUCCESS`")

    def __repr__(self) -> str:
        return self.name

    __str__ = __repr__


IDLE: Final = Status.IDLE
RUNNING: Final = Status.RUNNING
SUCCESS: Final = Status.SUCCESS
FAILURE: Final = Status.FAILURE
SKIPPED: Final = Status.SKIPPED
