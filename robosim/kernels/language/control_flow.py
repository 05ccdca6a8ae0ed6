"""Where paths through a kernel meet: a variable that differs between them becomes φ nodes."""

from typing import Any, NamedTuple

from robosim.kernels.language.builder import Block, Builder
from robosim.kernels.language.memory import map_numbers
from robosim.kernels.language.symbols import Symbol, Type, code_of, common_type, type_of

Variables = dict[str, Any]


class Edge(NamedTuple):
    """A block that has not ended yet, and the variables there."""

    block: Block
    variables: Variables


class Unusable(NamedTuple):
    """A variable that is an error only if it is read."""

    cause: str


def common_form(*things: Any) -> Any:
    """Return the `Type`s that can hold each of these, or why there are none."""
    for thing in things:
        if isinstance(thing, Unusable):
            return thing
    try:
        return map_numbers(lambda *numbers: common_type(*map(type_of, numbers)), *things)
    except TypeError as error:
        return Unusable(f"has {error}")


def placeholders(builder: Builder, form: Any) -> Any:
    """Return new symbols of this form, which `connect` will define."""
    if isinstance(form, Unusable):
        return form
    return map_numbers(lambda type_: Symbol(builder, type_, builder.new_name()), form)


def connect(builder: Builder, edges: list[Edge], target: Block, joined: Variables) -> None:
    """Lead the edges to a block, and define the placeholders there."""
    nodes = []

    def incoming(edge: Edge, number: Any, type_: Type) -> str:
        builder.block = edge.block
        return f"[{code_of(number, type_)}, %{edge.block.label}]"

    def define(node: Symbol, *numbers: Any) -> None:
        values = ", ".join(incoming(edge, number, node.type) for edge, number in zip(edges, numbers, strict=True))
        nodes.append(f"{node.code} = phi {node.type.text} {values}")

    for name, thing in joined.items():
        if not isinstance(thing, Unusable):
            map_numbers(define, thing, *(edge.variables[name] for edge in edges))
    target.lines[:0] = nodes
    for edge in edges:
        edge.block.terminator = f"br label %{target.label}"


def merge(builder: Builder, edges: list[Edge]) -> Variables | None:
    """Go on where the edges meet, and return the variables there; None if no path gets there."""
    if len(edges) < 2:
        builder.block = edges[0].block if edges else builder.block
        return edges[0].variables if edges else None
    first, unset, joined = edges[0].variables, Unusable("is not set on every path to here"), {}
    for name in {name: None for edge in edges for name in edge.variables}:
        things = [edge.variables.get(name, unset) for edge in edges]
        if any(thing is not things[0] for thing in things):
            joined[name] = placeholders(builder, common_form(*things))
    connect(builder, edges, block := builder.new_block(), joined)
    builder.block = block
    return first | joined
