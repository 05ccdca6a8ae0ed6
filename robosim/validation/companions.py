"""The files that go with a robot and must agree with it: MoveIt's limits and the SRDF."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from robosim.diagnostics import Finding
from robosim.files import StrPath
from robosim.formats.srdf import Srdf, read_srdf
from robosim.formats.trust import Trust
from robosim.validation.rules import Subject, overrides, semantics


class Companions(NamedTuple):
    """`findings` are the faults that reading the SRDF met."""

    overrides: tuple[overrides.Override, ...]
    srdf: Srdf | None
    findings: tuple[Finding, ...]

    def note_starts(self, subject: Subject) -> None:
        """Tell the rules where the SRDF's states put the joints."""
        for state in self.srdf.states if self.srdf else ():
            for joint in state.joints:
                subject.starts[joint.name] += joint.values[:1]

    def check(self, subject: Subject) -> Iterator[Finding]:
        """Yield where the files disagree with a sound robot."""
        virtual = {joint.name: joint.type for joint in self.srdf.virtual_joints} if self.srdf else None
        yield from overrides.rules.run(overrides.Comparison(subject, self.overrides, virtual), subject.doubts)
        if self.srdf is not None:
            yield from self.findings
            yield from semantics.rules.run(semantics.Semantics(subject, self.srdf), subject.doubts)


def read_companions(
    limits: StrPath | None,
    srdf: StrPath | None,
    packages: Mapping[str, StrPath] | None,
    xacro_args: Mapping[str, str] | None,
    trust: Trust,
) -> Companions:
    """Read those of the two files that are given. Raises `ValueError` or `OSError` if one cannot be used."""
    findings: list[Finding] = []
    records = None if srdf is None else read_srdf(srdf, findings, packages, xacro_args, trust)
    if limits is None:
        return Companions((), records, tuple(findings))
    from robosim.validation.moveit import read_overrides

    return Companions(read_overrides(limits), records, tuple(findings))
