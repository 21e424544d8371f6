"""The user's leaves, by name, and the way from a description to a tree."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import Any, Protocol, TypeVar, overload

from . import _core
from ._core import Project, Tree
from ._hints import Parser
from ._leaves import Action
from ._signature import Leaf, Signature, Table
from ._tasks import Task
from .build import Node, type_name

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
Path = str | PathLike[str]


@dataclass(frozen=True)
class Definitions:
    """A registry as it was at one moment. A tree keeps it, and pickles with it."""

    leaves: list[Leaf]
    table: tuple[object, ...]
    constants: list[tuple[str, object]]
    transient: list[str]
    declared: list[str]
    stand_ins: dict[str, str]


class Decorator(Protocol):
    @overload
    def __call__(self, leaf: F, /, *, name: str | None = None, stop_within: float = 5.0) -> F: ...
    @overload
    def __call__(self, name: str | None = None, *, stop_within: float = 5.0) -> Callable[[F], F]: ...


class Registry:
    """The node types that trees can use. It starts with the built-in ones.

    A leaf's first parameter gets the instance's world, and the others are its ports. `battery_ok` is the node
    `BatteryOk`, unless the decorator is given a name. A name that is taken is replaced.
    """

    def __init__(self) -> None:
        self._leaves: dict[str, tuple[str, Callable[..., object], Signature, float]] = {}
        self._parsers: dict[type, Parser] = {}
        self._constants: dict[str, object] = {}
        self._transient: list[str] = []
        self._declared: list[str] = []
        self._stand_ins: dict[str, str] = {}

    @property
    def condition(self) -> Decorator:
        """Decorates a function that answers a question with a bool, whenever it is ticked."""
        return partial(self._add, "condition")

    @property
    def instant(self) -> Decorator:
        """Decorates a function that acts at once, and so is no place for motor commands. `None` is SUCCESS."""
        return partial(self._add, "instant")

    @property
    def action(self) -> Decorator:
        """Decorates an action that can take time.

        - A generator: `yield` is RUNNING, `return` gives the answer, and a halt runs its `finally`.
        - An `async def`: it runs as a task, and a halt cancels that.
        - A subclass of `Action`.
        - A plain function: it is called on each tick until it returns something other than RUNNING.

        The first three begin only once the actions that they displace have stopped. `stop_within` is how many
        seconds this one may take to stop before others go ahead.
        """
        return partial(self._add, "action")

    def _add(self, kind: str, leaf: Any = None, /, *, name: str | None = None, stop_within: float = 5.0) -> Any:
        if leaf is None or isinstance(leaf, str):
            return partial(self._add, kind, name=leaf or name, stop_within=stop_within)
        name = name or type_name(leaf)
        self._leaves[name] = (_style(kind, leaf, name), leaf, Signature(leaf), stop_within)
        # A bound method takes no attribute, and then the builder goes by its own name.
        with suppress(AttributeError):
            leaf._tickwood_name = name
        return leaf

    def parser(self, of_type: type[T], parse: Callable[[str], T]) -> None:
        """Gives a type a text form, so that its ports can take literals. Lists of it are separated by `;`."""
        self._parsers[of_type] = parse

    def constant(self, name: str, value: bool | float | str) -> None:
        """Adds a named constant, for scripts, `Switch` cases and number ports."""
        if type(value) not in (bool, int, float, str):
            raise TypeError("a constant is a bool, an int, a float or a str")
        self._constants[name] = value

    def transient(self, key: str) -> None:
        """Leaves the entries with this key, in any subtree, out of snapshots. They are unset after a restore."""
        self._transient.append(key)

    def declare_entry(self, key: str) -> None:
        """Gives the main tree an entry that no node names, for the host's own use."""
        self._declared.append(key)

    def stand_in(self, unknown: str, known: str) -> None:
        """Runs a built-in node for an unknown one with children: `stand_in("GoalUpdater", "Sequence")`."""
        self._stand_ins[unknown] = known

    def load(self, path: Path, *libraries: Path, tree: str | None = None, models: Sequence[Path] = ()) -> Tree:
        """Loads the main tree of a file, or the one with that ID. `libraries` have trees that it calls."""
        return self.compile(Project(path, *libraries, tree=tree, models=models))

    def parse(self, xml: str, *, tree: str | None = None) -> Tree:
        """Loads the main tree of some XML. A bare node, such as `<Sequence>...</Sequence>`, is a tree too."""
        return self.compile(Project(xml=xml, tree=tree))

    def build(self, root: Node, /, **subtrees: Node) -> Tree:
        """Compiles a tree made with `tickwood.build`, and the trees that it calls."""
        return self.parse(root.to_xml(**subtrees))

    def compile(self, project: Project) -> Tree:
        """Compiles a project's tree."""
        return _core.compile(self._definitions(), project)

    def models_xml(self) -> str:
        """A file with a `<TreeNodesModel>` of the leaves, for Groot2 and for `tickwood --models`."""
        return _core.models_xml(self._definitions())

    def _definitions(self) -> Definitions:
        table, leaves = Table(), []
        for name, (style, leaf, signature, stop_within) in self._leaves.items():
            function = signature.positional(leaf)
            place = table.add(partial(Task, function) if style == "async" else function)
            doc = "" if isinstance(leaf, partial) else inspect.cleandoc(leaf.__doc__ or "")
            parameters = [signature.describe(parameter, table, self._parsers) for parameter in signature.parameters]
            issues = bool(getattr(leaf, "issues", True))
            leaves.append(Leaf(name, style, doc, place, signature.takes_world, parameters, stop_within, issues))
        return Definitions(
            leaves,
            tuple(table),
            list(self._constants.items()),
            list(self._transient),
            list(self._declared),
            dict(self._stand_ins),
        )


def _style(kind: str, leaf: Callable[..., object], name: str) -> str:
    function = inspect.unwrap(leaf)
    if isinstance(leaf, type):
        if not issubclass(leaf, Action):
            raise TypeError(f"the class `{name}` must derive from `tickwood.Action`")
        if inspect.isabstract(leaf):
            raise TypeError(f"the class `{name}` lacks `{'` and `'.join(sorted(leaf.__abstractmethods__))}`")
        if any(inspect.iscoroutinefunction(getattr(leaf, method)) for method in ("issue", "halt", "has_stopped")):
            raise TypeError(f"the methods of `{name}` cannot be async; write the action as one `async def`")
        style = "class"
    elif inspect.isasyncgenfunction(function):
        raise TypeError(f"`{name}` is an `async def` with a `yield`; use one or the other")
    elif inspect.iscoroutinefunction(leaf) or inspect.iscoroutinefunction(function):
        style = "async"
    elif inspect.isgeneratorfunction(leaf) or inspect.isgeneratorfunction(function):
        style = "generator"
    else:
        return kind
    if kind != "action":
        raise TypeError(f"`{name}` can take time, so it must be an `action`")
    return style
