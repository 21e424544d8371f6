"""Scenarios, lints and proofs. None of them needs the leaves' code."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, TypedDict

from . import _core
from ._core import Project, Tree
from ._registry import Registry
from ._status import SUCCESS, Status
from .build import Node

Subject = Tree | Project | Node | str | PathLike[str]
"""Text is the path of a file."""


@dataclass(frozen=True)
class Finding:
    """One likely mistake. Printed, it has its source excerpt."""

    rule: str
    severity: str
    file: str
    line: int
    column: int
    message: str
    help: list[str]
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Witness:
    """The shortest run that shows something. `simulate` plays its scenario."""

    ticks: int
    scenario: dict[str, Any]
    story: str

    def __str__(self) -> str:
        return self.story


@dataclass(frozen=True)
class Verdict:
    """The result of a whole search. It is true if what was asked holds."""

    violated: str | None
    counterexample: Witness | None
    error: Witness | None
    """If it holds, a run that ends in an error. Runs are not followed past one."""

    def __bool__(self) -> bool:
        return self.violated is None

    def __str__(self) -> str:
        return "holds" if self else f"violated: {self.violated}\n{self.counterexample}"


@dataclass(frozen=True)
class Survey:
    """What a tree can and cannot do."""

    states: int
    never_ticked: list[str]
    can_succeed: bool
    can_finish: bool
    stuck: Witness | None
    """A run after which it can never finish."""
    error: Witness | None


class Line(TypedDict):
    """One tick, as `tickwood run --format json` prints it."""

    tick: int
    status: str
    nodes: str
    blackboard: dict[str, Any]
    calls: list[dict[str, str]]


@dataclass(frozen=True)
class Search:
    exclusive: Sequence[tuple[str, str]]
    guards: Sequence[tuple[str, str, bool]]
    setting: str
    host_writes: Sequence[str]
    max_states: int
    max_seconds: float


def _project(subject: Subject) -> Project:
    if isinstance(subject, Tree):
        return subject.project
    if isinstance(subject, Node):
        return Project(xml=subject.to_xml())
    return subject if isinstance(subject, Project) else Project(subject)


def check(subject: Subject) -> list[Finding]:
    """Finds likely mistakes, as `tickwood check` does. A tree that does not load raises `LoadError`."""
    return [Finding(**json.loads(fields), text=text) for fields, text in _core.check(_project(subject))]


def simulate(
    subject: Subject,
    scenario: Mapping[str, Any] | str | PathLike[str] | None = None,
    *,
    nodes: Registry | None = None,
    world: object = None,
) -> list[Line]:
    """Ticks a tree on virtual time through a scenario, which is a file or a dict of the same form.

    The leaves of `nodes` are real, and get `world`, unless the scenario names their type. All others are scripted.
    """
    definitions = (nodes or Registry())._definitions()
    path, fields = (None, scenario) if scenario is None or isinstance(scenario, Mapping) else (scenario, None)
    lines = _core.simulate(_project(subject), definitions, world, path, json.dumps(dict(fields or {})))
    return [json.loads(line) for line in lines]


def verify(
    subject: Subject,
    *,
    exclusive: Sequence[tuple[str, str]] = (),
    guards: Sequence[tuple[str, str] | tuple[str, str, Status]] = (),
    **options: Any,
) -> Verdict:
    """Proves properties in every behaviour of the tree, or finds the shortest run that breaks one.

    The nodes of an `exclusive` pair are never both RUNNING. For `(action, condition)` in `guards`, the action is
    RUNNING only if the condition succeeded in that tick; a third item, FAILURE, asks for the opposite.

    The options are those of `tickwood verify`: `entries`, `stand_ins`, `host_writes`, `max_states` and `max_seconds`.
    It raises `InconclusiveError` rather than answer after a partial search.
    """
    if not exclusive and not guards:
        raise ValueError("give a property to prove, or use `survey`")
    answered = [(action, condition, not answer or answer[0] is SUCCESS) for action, condition, *answer in guards]
    return Verdict(**_explore(subject, None, exclusive, answered, **options))


def compare(first: Subject, second: Subject, **options: Any) -> Verdict:
    """Proves that two trees make the same action calls and give the same answers. The options are `verify`'s."""
    return Verdict(**_explore(first, _project(second), (), (), **options))


def survey(subject: Subject, **options: Any) -> Survey:
    """Finds what a tree can never do. The options are `verify`'s."""
    return Survey(**_explore(subject, None, (), (), **options))


def _explore(
    subject: Subject,
    other: Project | None,
    exclusive: Sequence[tuple[str, str]],
    guards: Sequence[tuple[str, str, bool]],
    *,
    entries: Mapping[str, object] | None = None,
    stand_ins: Mapping[str, str] | None = None,
    host_writes: Sequence[str] = (),
    max_states: int = 10_000_000,
    max_seconds: float = 60.0,
) -> dict[str, Any]:
    setting = json.dumps({"blackboard": dict(entries or {}), "stand_ins": dict(stand_ins or {})})
    search = Search(exclusive, guards, setting, host_writes, max_states, max_seconds)
    found = json.loads(_core.explore(_project(subject), other, search))
    return {name: Witness(**value) if isinstance(value, dict) else value for name, value in found.items()}
