"""The user's leaves, by name, and the way from a description to a tree."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol, TypedDict, TypeVar, overload

from . import _core
from ._core import Project, Tree
from ._halting import run_hook
from ._hints import Parser
from ._leaves import Action
from ._signature import Hook, Leaf, Signature, Stopping, Table
from ._tasks import Task
from .build import Node, _why_changed, type_name

if TYPE_CHECKING:
    from typing_extensions import Unpack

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


class Options(TypedDict, total=False):
    stop_within: float
    abandon_after: float
    uses: str | Iterable[str]
    after_crash: Callable[..., object]


class Decorator(Protocol):
    @overload
    def __call__(self, leaf: F, /, *, name: str | None = None, **options: "Unpack[Options]") -> F: ...
    @overload
    def __call__(self, name: str | None = None, **options: "Unpack[Options]") -> Callable[[F], F]: ...


@dataclass(frozen=True)
class _Entry:
    """A leaf as it was registered."""

    style: str
    leaf: Callable[..., object]
    signature: Signature
    stopping: Stopping
    after_crash: Callable[..., object] | None

    def describe(self, name: str, table: Table, parsers: Mapping[type, Parser]) -> Leaf:
        leaf, signature, function = self.leaf, self.signature, self.signature.positional(self.leaf)
        styles = {self.style, _style("action", self.after_crash, name) if self.after_crash else self.style}
        return Leaf(
            name=name,
            style=self.style,
            doc="" if isinstance(leaf, partial) else inspect.cleandoc(leaf.__doc__ or ""),
            function=table.add(partial(Task, function) if self.style == "async" else function),
            takes_world=signature.takes_world,
            parameters=[signature.describe(parameter, table, parsers) for parameter in signature.parameters],
            stopping=self.stopping,
            after_crash=self.hook(table),
            issues=bool(getattr(leaf, "issues", True)),
            polls="generator" in styles,
            has_task="async" in styles,
        )

    def hook(self, table: Table) -> Hook | None:
        if not self.after_crash:
            return None
        own = Signature(self.after_crash)
        function = table.add(partial(run_hook, own.positional(self.after_crash)))
        return Hook(function, own.takes_world, self.signature.places_of(own))


class Registry:
    """The node types that trees can use. It starts with the built-in ones.

    A leaf's first parameter gets the instance's world, and the others are its ports. `battery_ok` is the node
    `BatteryOk`, unless the decorator is given a name. A name that is taken is replaced.
    """

    def __init__(self) -> None:
        self._leaves: dict[str, _Entry] = {}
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

        The first three begin only once the actions that they displace have stopped, and take these options:

        - `stop_within`: the seconds that it may take to stop, 5 by default. Longer is an error.
        - `abandon_after`: in place of that, the seconds after which others go ahead, with no error.
        - `uses`: the things that it acts on. It then waits only for actions that share one, or name none.
        - `after_crash`: for a generator or an `async def`, what stops the run of a process that crashed. It gets the
          world and any of the action's ports, and may itself be a generator or an `async def`.
        """
        return partial(self._add, "action")

    def _add(self, kind: str, leaf: Any = None, /, *, name: str | None = None, **options: Any) -> Any:
        if leaf is None or isinstance(leaf, str):
            return partial(self._add, kind, name=leaf or name, **options)
        name = name or type_name(leaf)
        style = _style(kind, leaf, name)
        entry = _Entry(style, leaf, Signature(leaf), _stopping(style, name, options), options.get("after_crash"))
        # A hook that does not fit its action is refused where it was written.
        entry.hook(Table())
        self._leaves[name] = entry
        # A bound method takes no attribute, and then the builder goes by its own name.
        with suppress(AttributeError):
            leaf._tickwood_name = name
        return leaf

    def parser(self, of_type: type[T], parse: Callable[[str], T]) -> None:
        """Gives a type a text form, so that its ports can take literals. Lists of it are separated by `;`."""
        self._parsers[of_type] = parse

    def constant(self, name: str, value: bool | float | str | Enum) -> None:
        """Adds a named constant, for scripts, `Switch` cases and number ports."""
        if type(value) not in (bool, int, float, str) and not isinstance(value, Enum):
            raise TypeError("a constant is a bool, an int, a float, a str or a member of an enum")
        self._constants[name] = value

    def enumeration(self, enum: type[Enum]) -> None:
        """Makes a constant of each member, so that a script can say `mode := DOCK`."""
        self._constants.update(enum.__members__)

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
        definitions = self._definitions()
        leaves, waiting = {leaf.name: leaf for leaf in definitions.leaves}, [root, *subtrees.values()]
        while waiting:
            node = waiting.pop()
            waiting.extend(node.children)
            for port in leaves[node.type].parameters if node.type in leaves else ():
                default = inspect.Parameter.empty if port.default is None else definitions.table[port.default]
                is_untyped = port.kind == "any" and port.parser is None
                if changed := _why_changed(node._values.get(port.name), is_untyped, default):
                    raise TypeError(f"for `{port.name}`, `{node.type}` would get {changed}")
        return _core.compile(definitions, Project(xml=root.to_xml(**subtrees)))

    def compile(self, project: Project) -> Tree:
        """Compiles a project's tree."""
        return _core.compile(self._definitions(), project)

    def models_xml(self) -> str:
        """A file with a `<TreeNodesModel>` of the leaves, for Groot2 and for `tickwood --models`."""
        return _core.models_xml(self._definitions())

    def _definitions(self) -> Definitions:
        table = Table()
        leaves = [entry.describe(name, table, self._parsers) for name, entry in self._leaves.items()]
        return Definitions(
            leaves,
            tuple(table),
            list(self._constants.items()),
            list(self._transient),
            list(self._declared),
            dict(self._stand_ins),
        )


def _stopping(style: str, name: str, options: Mapping[str, Any]) -> Stopping:
    refused = {"generator": (), "async": (), "class": ("after_crash",)}.get(
        style, ("abandon_after", "uses", "after_crash")
    )
    for option in options:
        if option not in Options.__annotations__:
            raise TypeError(f"`{option}` is not an option; there are {', '.join(Options.__annotations__)}")
        if option in refused:
            reason = "its `halt` is called after a crash too" if style == "class" else "a plain function has no halt"
            raise TypeError(f"`{name}` cannot take `{option}`: {reason}")
    if "stop_within" in options and "abandon_after" in options:
        raise TypeError(f"`{name}` can take `stop_within` or `abandon_after`, but not both")
    uses = options.get("uses", ())
    within = options.get("abandon_after", options.get("stop_within", 5.0))
    return Stopping(within, "abandon_after" in options, [uses] if isinstance(uses, str) else list(uses))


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
