"""Each field of a description's records is declared once, beside its default.

`diff`, the writers' lists of losses, the plain attributes of MJCF, `with_joints` and `with_links` all follow from that.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cache
from inspect import Parameter, signature
from math import inf
from typing import Any, NamedTuple, TypeVar, dataclass_transform

_Value = TypeVar("_Value")

ANY, NOT_NEGATIVE = (-inf, inf), (0.0, inf)
ALL_FORMATS = "urdf mjcf sdf"


class Declaration(NamedTuple):
    """What is known of a field. One that is not declared is compared, and left to every writer."""

    unit: str = ""  # On a prismatic joint, read m for rad and N for N m.
    group: str = ""  # What `diff` selects it by, on a link, joint, site or option. Other records are a group each.
    formats: str = ALL_FORMATS  # The writers that keep it. The others list it as lost, unless it has its default.
    bounds: tuple[float, float] | None = None  # With these, `with_joints` or `with_links` sets it.
    also_on: str = ""  # The types of joint on which it can be set, besides those with one axis.
    mjcf: str = ""  # The attribute that holds it unchanged. MJCF's reader and writer then need no code for it.
    choices: str = ""  # The words that it may be.
    label: str = ""  # What messages call it; by default its name.
    keyword: str = ""  # What `with_joints` or `with_links` calls it; by default its name.
    if_stated: bool = False  # `diff` passes over it if one robot has none at all.
    is_bookkeeping: bool = False
    name: str = ""
    default: Any = None


def declare(default: _Value, *first: Any, **others: Any) -> _Value:
    """Return a field with this default. The other arguments are those of `Declaration`."""
    metadata = {Declaration: Declaration(*first, **others)._replace(default=default)}
    if type(default).__hash__ is None:  # An array or a mapping, which nothing writes to.
        return field(default_factory=lambda: default, metadata=metadata)
    return field(default=default, metadata=metadata, compare=not metadata[Declaration].is_bookkeeping)


def bookkeeping(default: _Value) -> _Value:
    """Return a field that tells where or how an element was written, which is neither compared nor missed."""
    return declare(default, is_bookkeeping=True)


def declarations(kind: Any) -> tuple[Declaration, ...]:
    """Return those of the fields of a record or its class, but for the bookkeeping."""
    own: Any = kind if isinstance(kind, type) else type(kind)
    return _declarations(own)


@cache
def _declarations(kind: Any) -> tuple[Declaration, ...]:
    found = []
    for own in fields(kind):
        given, word = own.metadata.get(Declaration, Declaration(default=own.default)), own.name.removeprefix("is_")
        names = {"label": given.label or word.replace("_", " "), "keyword": given.keyword or word}
        found.append(given._replace(name=own.name, **names))
    return tuple(declaration for declaration in found if not declaration.is_bookkeeping)


def settable(*kinds: type) -> dict[str, Declaration]:
    """Return the fields that `with_joints` or `with_links` sets, by keyword."""
    return {own.keyword: own for kind in kinds for own in declarations(kind) if own.bounds}


def keywords_of(*kinds: type) -> Callable[[_Value], _Value]:
    """Show the `settable` fields in a method's signature, in place of its `**values`."""

    def sign(method: Any) -> Any:
        keywords = [Parameter(keyword, Parameter.KEYWORD_ONLY, default=None) for keyword in settable(*kinds)]
        *leading, _ = (own := signature(method)).parameters.values()
        method.__signature__ = own.replace(parameters=leading + keywords)
        return method

    return sign


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(eq: bool = True) -> Callable[[type[_Value]], type[_Value]]:
    """Make a frozen dataclass that users may have pickled. A new field goes last and has a default."""

    def make(kind: type[_Value]) -> type[_Value]:
        kind.__setstate__ = _with_defaults  # type: ignore[attr-defined]
        return dataclass(frozen=True, slots=True, eq=eq)(kind)

    return make


def _with_defaults(self: Any, state: list[Any] | dict[str, Any]) -> None:
    """A pickle has the fields that there were when it was made."""
    type(self).__init__(self, *(state.values() if isinstance(state, dict) else state))
