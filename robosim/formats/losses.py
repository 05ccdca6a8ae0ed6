"""The list of what a format could not hold."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from robosim.description import Description
from robosim.description.codes import Code
from robosim.diagnostics import NOWHERE, Finding, Severity, Source

LEFT_OUT = Code("OUT001", "left-out", Severity.WARNING)
CHANGED = Code("OUT002", "changed", Severity.WARNING)
REWRITTEN = Code("OUT003", "rewritten", Severity.NOTE)

_NAMES_SHOWN = 4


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

    def findings(self) -> tuple[Finding, ...]:
        """Return the findings, warnings first, each on the line of its first element."""
        findings = []
        for (code, what, hint), sources in self._concerned.items():
            names = list(sources)
            more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
            message = f"{what}: {', '.join(map(repr, names[:_NAMES_SHOWN]))}{more}"
            findings.append(code.at(sources[names[0]], message, hint, names[0]))
        return tuple(sorted(findings, key=lambda finding: finding.code))


def only_in_mjcf(description: Description) -> dict[str, Sequence[Named]]:
    """Return, by what they are called, the elements that no other format which we write can hold."""
    d = description
    return {
        "mocap bodies": [link for link in d.links if link.is_mocap],
        "margins on limits": [joint for joint in d.joints if joint.limit_margin],
        "tendons": d.tendons,
        "actuators": d.actuators,
        "keyframes": d.keyframes,
        "sensors of MJCF's kinds": d.sensors,
        "cameras of MJCF's kind": d.cameras,
        "inactive cycles or couplings": d.inactive_cycles + d.inactive_couplings,
        "fluid forces": [d] if d.options.density or d.options.viscosity else [],
    }
