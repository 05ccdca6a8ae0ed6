"""The validator's rules, one module a family. Importing this package registers them all."""

from dataclasses import replace

from robosim.description import codes, spelling
from robosim.description.registry import RULES, Rule
from robosim.diagnostics import Finding, Severity
from robosim.validation.rules import (
    control,
    frames,
    gravity,
    inertia,
    islands,
    loops,
    lost_limits,
    motion,
    overrides,
    portability,
    poses,
    principal_axes,
    ranges,
    ratings,
    reading,
    semantics,
    shapes,
    sizes,
    softness,
    symmetry,
    units,
    unused,
    urdfdom,
)
from robosim.validation.rules.subject import Examined, Subject

__all__ = ["RULES", "Rule", "Subject", "check_description", "motion", "overrides", "semantics"]


def check_description(subject: Subject) -> list[Finding]:
    """Return the readers' findings and those of every rule that needs only the description."""
    findings = [
        replace(finding, severity=Severity.NOTE) if finding.code == codes.NOT_SIMULATED.code else finding
        for finding in subject.reading.findings
    ]
    reading.note_doubts(findings, subject.doubts)
    if subject.reading.root is not None:
        findings = spelling.check_spelling(subject.reading.root, findings, subject.doubts)
    findings += sizes.mesh_findings(subject)
    # Each family relies on what those before it have not faulted.
    for family in (sizes, shapes, inertia, ranges, lost_limits, units, ratings):
        findings += family.rules.run(subject, subject.doubts)
    findings += symmetry.check_symmetry(subject)
    findings += principal_axes.rules.run(subject, subject.doubts)
    findings += gravity.rules.run(subject, subject.doubts)
    findings += loops.check_loops(subject)
    for family in (control, poses, islands, softness, frames, portability):
        findings += family.rules.run(subject, subject.doubts)
    # These two speak only of what nothing else has.
    for remainder in (urdfdom, unused):
        findings += remainder.rules.run(Examined(subject, tuple(findings)), subject.doubts)
    return findings
