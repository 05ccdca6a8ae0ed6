"""The list of what a format could not hold."""

from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from typing import Any, Protocol

from robosim.description import Actuator, ContactPair, Description, Joint, JointType, Site
from robosim.description.codes import Code
from robosim.description.phrases import listed
from robosim.diagnostics import NOWHERE, Finding, Severity, Source
from robosim.geometry import Surface
from robosim.schema import declarations

LEFT_OUT = Code("OUT001", "left-out", Severity.WARNING)
CHANGED = Code("OUT002", "changed", Severity.WARNING)
REWRITTEN = Code("OUT003", "rewritten", Severity.NOTE)

_NAMES_SHOWN = 4
_FORMATS = {"URDF": "urdf", "MJCF": "mjcf", "SDFormat": "sdf"}
_PLACES: dict[Any, str] = {
    Joint: " on a joint",
    JointType.FREE: " on a free joint",
    JointType.SPHERICAL: " on a ball joint",
    JointType.CYCLE: " on a joint that closes a loop",
    Surface: " for contacts",
    ContactPair: " on a contact pair",
    Site: " on a site",
    Actuator: " on an actuator",
}


class Named(Protocol):
    """A link, joint or other element."""

    @property
    def name(self) -> str: ...

    @property
    def source(self) -> Source: ...


class Losses:
    """Gathers one finding for each kind of loss, with the elements that it concerns."""

    def __init__(self) -> None:
        self._concerned: dict[tuple[Code, str, str], dict[str, Source]] = {}

    def add(self, code: Code, what: str, elements: Iterable[Named], hint: str = "") -> None:
        """Note that `what` happened to these elements, if there are any."""
        for element in elements:
            self.add_name(code, what, element.name, element.source, hint)

    def add_name(self, code: Code, what: str, name: str, source: Source = NOWHERE, hint: str = "") -> None:
        """Note that `what` happened to the thing of this name."""
        self._concerned.setdefault((code, what, hint), {}).setdefault(name, source)

    def add_lost_fields(self, description: Description, title: str, kept_on: Mapping[Any, str]) -> None:
        """List the declared fields that are not at their default, and that the format of this title does not hold.

        `kept_on` names the only numbers and flags that it keeps on a type of joint, or on a `ContactPair`.
        """
        records: list[tuple[Any, Any]] = [(description.options, description)]
        elements: list[Any] = [description.world]
        for field in declarations(Description):
            if _FORMATS[title] not in field.formats:
                self.add(LEFT_OUT, f"{title} has no {field.label}", getattr(description, field.name))
            elif isinstance(members := getattr(description, field.name), tuple):
                elements += filter(is_dataclass, members)
        for element in elements:
            shapes = (element,) if isinstance(element, ContactPair) else getattr(element, "collisions", ())
            records += [(part, element) for part in (element, *{shape.surface for shape in shapes})]
        idle = "softness" if description.options.constraint_model == "rigid" else None
        for part, owner in records:
            sort = owner.type if isinstance(owner, Joint) else type(owner)
            for field in (field for field in declarations(part) if field.group != idle):
                is_held = _FORMATS[title] in field.formats
                is_out_of_place = sort in kept_on and field.name not in kept_on[sort].split()
                if not is_held or (is_out_of_place and isinstance(field.default, int | float | tuple)):
                    value, place = getattr(part, field.name), _PLACES.get(sort if is_held else type(part), "")
                    if value != field.default and (value or not field.if_stated):  # Exporters write 0 for no limit.
                        self.add(LEFT_OUT, f"{title} has no {field.label}{place}", [owner])

    def findings(self) -> tuple[Finding, ...]:
        """Return the findings, warnings first, each on the line of its first element."""
        findings = []
        for (code, what, hint), sources in self._concerned.items():
            first = next(iter(sources))
            findings.append(code.at(sources[first], f"{what}: {listed(sources, _NAMES_SHOWN)}", hint, first))
        return tuple(sorted(findings, key=lambda finding: finding.code))
