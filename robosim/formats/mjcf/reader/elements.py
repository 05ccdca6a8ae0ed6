"""MJCF elements with their defaults applied."""

from dataclasses import dataclass

from robosim.description.markup import Node
from robosim.diagnostics import Finding
from robosim.formats.mjcf.reader.assets import Assets
from robosim.formats.mjcf.reader.compiler import Compiler
from robosim.formats.mjcf.reader.merging import Merged
from robosim.formats.xml.fields import Fields


@dataclass(slots=True, eq=False, repr=False, kw_only=True)
class Element(Merged):
    """An element that keeps the settings and assets of its own model, even when attached to another.

    An actuator's `inherited` are the actuator elements of its class, outermost first.
    """

    compiler: Compiler
    assets: Assets
    inherited: tuple[Node, ...] = ()

    @property
    def name(self) -> str:
        """The element's name, or ""."""
        return self.attributes.get("name", "")

    @property
    def parts(self) -> list["Element"]:
        """The children, which are all elements like this one."""
        return self.children  # type: ignore[return-value]

    def made(self, tag: str, attributes: dict[str, str]) -> "Element":
        """Return a new element of the same model, placed where this one is."""
        return Element(tag, attributes, self.source, [], compiler=self.compiler, assets=self.assets)

    def fields(self, findings: list[Finding], kind: str | None = None) -> Fields:
        """Return a reader of values that reports under this element's name."""
        return Fields(findings, kind or self.tag, self.name or None)
