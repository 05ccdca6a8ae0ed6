"""Counting the prims of a stage before it is composed, since a few references can multiply into billions."""

from collections.abc import Iterator
from typing import Any

from pxr import Sdf

from robosim.description import codes
from robosim.diagnostics import Source
from robosim.formats import input_limits
from robosim.formats.inputs import check_elements
from robosim.formats.usd.layers import Layer, Layers, arcs_of

# A prim of one layer, and the layer at the top of the stack in which its inner references are looked up.
_Site = tuple[Layer, Layer, Any]


def check_expansion(layers: Layers) -> None:
    """Refuse a stage whose references would make too many prims, or nest them too deeply."""
    stacks: dict[Layer, list[Layer]] = {}

    def stack_of(top: Layer) -> list[Layer]:
        if top not in stacks:
            stacks[top] = [top]
            below = (layers.by_identifier[name] for name in top.copy.subLayerPaths if name in layers.by_identifier)
            stacks[top] = [top, *(layer for sublayer in below for layer in stack_of(sublayer))]
            check_elements(len(stacks[top]) * input_limits.ELEMENTS // input_limits.INCLUDED_FILES, Source(top.file))
        return stacks[top]

    def sites_at(top: Layer, path: Any) -> Iterator[_Site]:
        """A path may lead into a prim that only a reference brings. Then the nearest one above stands for it."""
        for place in (path, *path.GetAncestorsRange()):
            if found := [(top, layer, place) for layer in stack_of(top) if layer.copy.GetPrimAtPath(place)]:
                yield from found
                return

    def parts_of(site: _Site) -> Iterator[_Site]:
        top, layer, path = site
        spec = layer.copy.GetPrimAtPath(path)
        yield from ((top, layer, child.path) for child in spec.nameChildren)
        yield from ((top, layer, v.primSpec.path) for choice in spec.variantSets.values() for v in choice.variantList)
        for arc in arcs_of(spec):
            other = layers.by_identifier.get(arc.assetPath, top)
            if arc.primPath or other.copy.defaultPrim:
                yield from sites_at(other, arc.primPath or other.copy.GetDefaultPrimAsPath())
        for edits in (spec.inheritPathList, spec.specializesList):
            yield from (part for base in edits.GetAddedOrExplicitItems() for part in sites_at(top, base))

    whole: _Site = (layers.root, layers.root, None)
    sizes: dict[_Site, int] = {whole: 0}
    pending = [(whole, sites_at(layers.root, Sdf.Path.absoluteRootPath))]
    while pending:
        site, parts = pending[-1]
        part = next(parts, None)
        if part is None:
            part, site = pending.pop()[0], pending[-1][0] if len(pending) else whole
            sizes[site] += sizes[part] * (site is not part)
        elif part in sizes:  # If it is still open, usd-core reports the circle.
            sizes[site] += sizes[part]
        else:
            sizes[part] = 1
            pending.append((part, parts_of(part)))
        if sizes[site] > input_limits.ELEMENTS:
            check_elements(sizes[site], site[1].source_of(site[2] or Sdf.Path.absoluteRootPath))
        if len(pending) > input_limits.NESTING:
            message = f"prims and references are nested more than {input_limits.NESTING:,} deep"
            raise codes.TOO_LARGE.error(
                Source(layers.root.file), message, "put the bodies of a long chain side by side"
            )
