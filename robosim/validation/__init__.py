"""Validation: read a file, run the rules, and keep the findings that were asked for."""

from collections.abc import Iterable, Mapping

from robosim.description.reading import Reading
from robosim.diagnostics import Finding
from robosim.files import StrPath
from robosim.formats.reading import read
from robosim.formats.trust import trust_in
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.validation.companions import read_companions
from robosim.validation.examination import examine
from robosim.validation.merging import by_cause
from robosim.validation.selection import codes_of

__all__ = ["validate"]


def validate(
    path: StrPath | Robot,
    base: str | None = None,
    packages: Mapping[str, StrPath] | None = None,
    xacro_args: Mapping[str, str] | None = None,
    fill_inertia: bool = False,
    *,
    select: Iterable[str] = ("ALL",),
    ignore: Iterable[str] = (),
    payloads: Mapping[str, float] | None = None,
    limits: StrPath | None = None,
    srdf: StrPath | None = None,
    long: bool = False,
) -> list[Finding]:
    """Return what is wrong with a robot's file, or with a `Robot`, in order of file and line.

    A bad or missing robot file gives findings, never an exception. The first five arguments are `load`'s.
    `select` and `ignore` hold codes, their beginnings ("LIM") or rule names. `payloads` maps a link's name to a
    mass in kg at its origin. `limits` is a MoveIt `joint_limits.yaml` to compare with, and `srdf` an SRDF;
    `ValueError` or `OSError` says that one cannot be used. Comments in the file silence rules; configuration files
    are not read. A `Robot` has no text, so it gets only the rules about its values, and no comments.
    Many elements with one cause give one finding; with `long`, each has its own.
    """
    reported = codes_of(select) - codes_of(ignore)
    trust = trust_in(packages, xacro_args, for_report=True)
    companions = read_companions(limits, srdf, packages, xacro_args, trust)
    if not isinstance(path, Robot):
        reading = read(path, base, packages, xacro_args, fill_inertia, trust)
    elif base is not None or fill_inertia:
        raise TypeError("base and fill_inertia are for a file; this Robot is loaded already")
    else:
        reading = Reading(path.warnings, description_of(path))
    findings = examine(reading, reported, payloads or {}, companions).findings
    return findings if long else by_cause(findings)
