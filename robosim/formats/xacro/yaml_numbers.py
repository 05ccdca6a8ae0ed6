"""Where the numbers that xacro takes from YAML files were written.

A number keeps its line through properties and macro parameters, and loses it in arithmetic.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from robosim.description.markup import Node
from robosim.diagnostics import Source


@dataclass(slots=True, eq=False, repr=False)
class _TracedNode(Node):
    origins: dict[str, Source] = field(default_factory=dict)


class _TracedFloat(float):
    source: Source


class _TracedInt(int):
    source: Source


def origins_of(node: Node) -> dict[str, Source]:
    """Return the YAML line of each attribute that has one. Of several numbers in an attribute, the largest counts."""
    return node.origins if isinstance(node, _TracedNode) else {}


def with_origins(node: Node, origins: Sequence[tuple[str, Sequence[Any]]] = ()) -> Node:
    """Return the element with these origins: pairs of an attribute and a place."""
    if not origins:
        return node
    sources = {name: Source(*place) for name, place in origins}
    return _TracedNode(node.tag, node.attributes, node.source, node.children, node.text, sources)


def trace_numbers(xacro: Any) -> None:
    """Make xacro append each element's origins to its `namespaceURI`. This changes xacro and PyYAML for good."""
    load_yaml, eval_all, eval_text, safe_eval = xacro.open, xacro.eval_all, xacro.eval_text, xacro.safe_eval
    results: list[list[Any]] = []  # For each text that is being evaluated, what its own expressions gave.
    numbers: dict[str, Any] = {}  # The largest traced number in each text, until an element claims it.

    def opened(name: str) -> Any:
        import yaml

        loader: Any = yaml.SafeLoader
        if "construct_object" not in vars(loader):
            loader.construct_object = _tracing(loader.construct_object)
        return load_yaml(name)

    def expression(*arguments: Any) -> Any:
        value = safe_eval(*arguments)
        if results and isinstance(value, _TracedFloat | _TracedInt):
            results[-1].append(value)
        return value

    def text(written: str, symbols: Any) -> Any:
        results.append([])
        try:
            return eval_text(written, symbols)
        finally:
            if (own := results.pop()) and not results:
                numbers[written] = max(own, key=abs)

    def element(node: Any, *arguments: Any) -> Any:
        origins: dict[str, Source] = {}
        set_attribute = node.setAttribute

        def claim(name: str, value: str) -> None:
            if (number := numbers.pop(node.getAttribute(name), None)) is not None:
                origins[name] = number.source
                node.namespaceURI = (*node.namespaceURI[:2], tuple(origins.items()))
            numbers.clear()
            set_attribute(name, value)

        numbers.clear()
        node.setAttribute = claim
        return eval_all(node, *arguments)

    xacro.open, xacro.eval_all, xacro.eval_text, xacro.safe_eval = opened, element, text, expression


def _tracing(construct: Callable[..., Any]) -> Callable[..., Any]:
    def traced(loader: Any, node: Any, deep: bool = False) -> Any:
        value = construct(loader, node, deep)
        if type(value) not in (int, float):
            return value
        number = _TracedFloat(value) if isinstance(value, float) else _TracedInt(value)
        number.source = Source(node.start_mark.name, node.start_mark.line + 1)
        return number

    return traced
