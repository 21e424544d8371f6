"""Makes sense of type hints, and turns a port's text into the type that one names."""

import builtins
import inspect
import sys
from collections import abc, deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from enum import Enum
from functools import lru_cache, partial
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Annotated, Any, ForwardRef, Literal, Union, get_args, get_origin

Parser = Callable[[str], object]


class _Missing(type):
    """Stands for a type that a hint names but the module lacks: a local one, or one under `TYPE_CHECKING`."""

    def __getattr__(cls, name: str) -> "_Missing":
        if name.startswith("_"):
            raise AttributeError(name)
        return cls

    def __getitem__(cls, _: object) -> "_Missing":
        return cls


class Hints(dict[str, object]):
    """The names that a leaf's hints can use."""

    def __init__(self, leaf: Callable[..., object]) -> None:
        function = inspect.unwrap(leaf.func if isinstance(leaf, partial) else leaf)
        module = sys.modules.get(getattr(function, "__module__", ""), builtins)
        self.known = getattr(function, "__globals__", vars(module))

    def __missing__(self, name: str) -> object:
        return self.known[name] if name in self.known else getattr(builtins, name, None) or _Missing(name, (), {})

    def plain(self, hint: Any) -> tuple[Any, bool]:
        """The hint without quotes, annotations, aliases and `| None`; and whether it had the last."""
        if isinstance(hint, str | ForwardRef):
            return self.plain(eval(hint if isinstance(hint, str) else hint.__forward_arg__, {}, self))
        if get_origin(hint) is Annotated:
            return self.plain(get_args(hint)[0])
        # A `NewType`, and a `type` statement.
        for inner in ("__supertype__", "__value__"):
            if not isinstance(hint, type) and hasattr(hint, inner):
                return self.plain(getattr(hint, inner))
        if get_origin(hint) not in (Union, UnionType):
            return hint, False
        members = {self.plain(member)[0] for member in get_args(hint)}
        others = members - {NoneType}
        return (float if others == {int, float} else others.pop() if len(others) == 1 else hint), NoneType in members

    def parser(self, hint: Any, parsers: Mapping[type, Parser]) -> Parser | None:
        """What turns text into a value of this type; `None` if any value will do."""
        hint, _ = self.plain(hint)
        base, items = get_origin(hint) or hint, get_args(hint)
        if base in parsers:
            return parsers[base]
        if base is Literal:
            return partial(_parse_choice, {str(choice): choice for choice in items})
        if base in (Union, UnionType):
            members = sorted((member for member in items if member is not NoneType), key=lambda member: member is str)
            return partial(_parse_any, [self.parser(member, parsers) or str for member in members])
        if base in (list, tuple, set, deque, abc.Sequence, abc.Iterable):
            each = [self.parser(item, parsers) or str for item in items if item is not ...] or [str]
            is_fixed = base is tuple and bool(items) and ... not in items
            return partial(_parse_items, list if inspect.isabstract(base) else base, each, is_fixed)
        if base in (Any, object) or not isinstance(base, type):
            return None
        if base in (int, float, str):
            return base
        if issubclass(base, PurePath):
            return partial(_parse_path, base)
        if base is bool:
            return _parse_bool
        if issubclass(base, Enum):
            return partial(_parse_member, base)
        if isinstance(base, _Missing):
            return partial(_refuse, f"its hint names `{base.__name__}`, which the leaf's module does not have")
        return partial(_refuse, f"`{base.__name__}` has no text form; give it one with `Registry.parser`")


def _parse_items(make: Callable[[list[object]], object], each: list[Parser], is_fixed: bool, text: str) -> object:
    items = text.removesuffix(";").split(";") if text else []
    if is_fixed and len(items) != len(each):
        raise ValueError(f"expected {len(each)} items with `;` between them")
    return make([each[index if is_fixed else 0](item) for index, item in enumerate(items)])


def _parse_bool(text: str) -> bool:
    if text.strip().lower() not in ("true", "false", "1", "0"):
        raise ValueError("expected `true`, `false`, `1` or `0`")
    return text.strip().lower() in ("true", "1")


def _parse_choice(choices: Mapping[str, object], text: str) -> object:
    if text.strip() not in choices:
        raise ValueError(f"expected one of {', '.join(choices)}")
    return choices[text.strip()]


def _parse_member(enum: type[Enum], given: object) -> object:
    """A member goes by its name or by its value."""
    if given is None or isinstance(given, enum):
        return given
    if isinstance(given, Enum):
        raise TypeError(f"expected a `{enum.__name__}`, not {given!r}")
    by_value = {str(member.value): member for member in enum.__members__.values()}
    if isinstance(given, str) and (member := {**by_value, **enum.__members__}.get(given.strip())) is not None:
        return member
    with suppress(ValueError, TypeError):
        return enum(given)
    raise ValueError(f"expected one of {', '.join(enum.__members__)}, not {given!r}")


@lru_cache(maxsize=4096)
def aliases(enum: type[Enum], name: str) -> list[str]:
    """The other names of the member with this one."""
    return [alias for alias, member in enum.__members__.items() if member.name == name != alias]


def _parse_path(make: type[PurePath], text: str) -> PurePath:
    if not text:
        raise ValueError("expected a path")
    return make(text)


def _parse_any(parsers: list[Parser], text: str) -> object:
    for parse in parsers[:-1]:
        with suppress(ValueError):
            return parse(text)
    return parsers[-1](text)


def _refuse(problem: str, _: str) -> object:
    raise ValueError(problem)
