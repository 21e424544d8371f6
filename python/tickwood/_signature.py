"""Reads a leaf's ports from its signature. `leaves.rs` and `ports.rs` take the result."""

import builtins
import inspect
import sys
from collections import abc, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import partial
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from ._leaves import Call, InOut, Input, Output

Parser = Callable[[str], object]

_KINDS = {bool: "bool", int: "int", float: "float", str: "str"}
_ROLES = {Input: "input", Output: "output", InOut: "inout", Call: "call"}


@dataclass(frozen=True)
class Parameter:
    """`default`, `parser` and `handle` are places in a `Table`."""

    name: str
    role: str
    kind: str
    default_text: str | None
    default: int | None
    parser: int | None
    handle: int | None
    may_be_unset: bool


@dataclass(frozen=True)
class Leaf:
    name: str
    style: str
    doc: str
    function: int
    takes_world: bool
    parameters: list[Parameter]
    stop_within: float
    issues: bool


class Table(list[object]):
    """The Python objects that a compiled tree names by their place."""

    def add(self, item: object) -> int:
        self.append(item)
        return len(self) - 1


@dataclass(frozen=True)
class Signature:
    """The parameters after the world, each with its resolved type hint."""

    takes_world: bool
    parameters: list[tuple[inspect.Parameter, Any]]

    @staticmethod
    def of(leaf: Callable[..., object]) -> "Signature":
        parameters = list(inspect.signature(leaf).parameters.values())
        name, names = getattr(leaf, "__name__", repr(leaf)), _Names(leaf)
        hinted = [(parameter, _resolve(parameter.annotation, names)) for parameter in parameters]
        if any(parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD) for parameter in parameters):
            raise TypeError(f"`{name}` takes `*` or `**` parameters, but each port needs a parameter of its own")
        if hinted:
            first, hint = hinted[0]
            is_port = hint in _KINDS or (get_origin(hint) or hint) in _ROLES or first.kind is first.KEYWORD_ONLY
            if is_port or type(first.default) in _KINDS:
                raise TypeError(f"the first parameter of `{name}` gets the world, but `{first.name}` looks like a port")
        return Signature(bool(hinted), hinted[1:])

    def positional(self, leaf: Callable[..., Any]) -> Callable[..., Any]:
        """Leaves are called positionally, which is faster."""
        keywords = [parameter.name for parameter, _ in self.parameters if parameter.kind is parameter.KEYWORD_ONLY]
        return partial(_call_with_keywords, leaf, keywords) if keywords else leaf

    def describe(self, table: Table, parsers: Mapping[type, Parser]) -> list[Parameter]:
        return [_describe(parameter, hint, table, parsers) for parameter, hint in self.parameters]


def _call_with_keywords(leaf: Callable[..., object], keywords: list[str], *arguments: object) -> object:
    return leaf(*arguments[: -len(keywords)], **dict(zip(keywords, arguments[-len(keywords) :], strict=True)))


class _Missing(type):
    """Stands for a type that a hint names but the module lacks, as under `TYPE_CHECKING`."""

    def __getattr__(cls, name: str) -> "_Missing":
        if name.startswith("_"):
            raise AttributeError(name)
        return cls

    def __getitem__(cls, _: object) -> "_Missing":
        return cls


class _Unknown(metaclass=_Missing):
    pass


class _Names(dict[str, object]):
    def __init__(self, leaf: Callable[..., object]) -> None:
        function = inspect.unwrap(leaf.func if isinstance(leaf, partial) else leaf)
        module = sys.modules.get(getattr(function, "__module__", ""), builtins)
        self.known = getattr(function, "__globals__", vars(module))

    def __missing__(self, name: str) -> object:
        return self.known.get(name, getattr(builtins, name, _Unknown))


def _resolve(hint: object, names: _Names) -> Any:
    while isinstance(hint, str):
        hint = eval(hint, {}, names)
    return get_args(hint)[0] if get_origin(hint) is Annotated else hint


def _describe(parameter: inspect.Parameter, hint: Any, table: Table, parsers: Mapping[type, Parser]) -> Parameter:
    default, has_default = parameter.default, parameter.default is not parameter.empty
    handle = next((handle for handle in _ROLES if (get_origin(hint) or hint) is handle), None)
    if handle:
        hint = next(iter(get_args(hint)), Any)
    elif hint is parameter.empty:
        # `speed=1` is no promise that the XML gives whole numbers.
        hint = type(default) if type(default) in (bool, float, str) else Any
    members = [member for member in get_args(hint) if member is not NoneType]
    is_optional = get_origin(hint) in (Union, UnionType) and NoneType in get_args(hint)
    if is_optional and len(members) == 1 and not handle:
        hint = members[0]
    parser = None if hint in _KINDS else _parser(hint, parsers)
    text = str(default).lower() if type(default) is bool else str(default)
    return Parameter(
        name=parameter.name.removesuffix("_") or "_",
        role=_ROLES[handle] if handle else "value",
        kind=_KINDS.get(hint, "any"),
        default_text=text if type(default) in _KINDS and hint in _KINDS else None,
        default=table.add(default if has_default else None) if has_default or is_optional else None,
        parser=table.add(parser) if parser else None,
        handle=table.add(handle) if handle else None,
        may_be_unset=is_optional or default is None,
    )


def _parser(hint: Any, parsers: Mapping[type, Parser]) -> Parser | None:
    """What turns text into a value of this type; `None` if text is such a value already."""
    base, items = get_origin(hint) or hint, get_args(hint)
    if base in parsers:
        return parsers[base]
    if base in (list, tuple, set, deque, abc.Sequence, abc.Iterable):
        each = [_parser(item, parsers) or str for item in items if item is not ...] or [str]
        is_fixed = base is tuple and bool(items) and ... not in items
        return partial(_parse_items, list if inspect.isabstract(base) else base, each, is_fixed)
    if base in _KINDS:
        return _parse_bool if base is bool else base
    if base in (Any, object, _Unknown, UnionType, Union) or not isinstance(base, type):
        return None
    return partial(_parse_member, base) if issubclass(base, Enum) else partial(_refuse_text, base.__name__)


def _parse_items(make: Callable[[list[object]], object], each: list[Parser], is_fixed: bool, text: str) -> object:
    items = text.removesuffix(";").split(";") if text else []
    if is_fixed and len(items) != len(each):
        raise ValueError(f"expected {len(each)} items with `;` between them")
    return make([each[index if is_fixed else 0](item) for index, item in enumerate(items)])


def _parse_bool(text: str) -> bool:
    if text.strip().lower() not in ("true", "false", "1", "0"):
        raise ValueError("expected `true`, `false`, `1` or `0`")
    return text.strip().lower() in ("true", "1")


def _parse_member(members: type[Enum], text: str) -> Enum:
    if text.strip() not in members.__members__:
        raise ValueError(f"expected one of {', '.join(members.__members__)}")
    return members[text.strip()]


def _refuse_text(name: str, _: str) -> object:
    raise ValueError(f"`{name}` has no text form; give it one with `Registry.parser`")
