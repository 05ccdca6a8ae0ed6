"""Repairing files: in memory, round after round, and only then on disk."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from robosim.description.reading import Reading
from robosim.diagnostics import Finding
from robosim.files import replacing
from robosim.formats.xml.decoding import DRAFTS
from robosim.validation.jobs import Job, Request, jobs_in
from robosim.validation.repairs import Repair, RepairFinder

_MOST_ROUNDS = 64  # A repair can bring the next fault to light, and only an element's first comma is reported.


@dataclass(slots=True)
class Fixes:
    """The new bytes of each file, by its real path, and the findings that they fix.

    `unusable` says why a file that was named outright is no robot at all.
    """

    drafts: dict[str, bytes] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    unusable: list[Finding] = field(default_factory=list)

    def write(self) -> None:
        """Replace the files, each whole, and none before all the new ones are written."""
        with ExitStack() as files:
            for file, data in self.drafts.items():
                stream = files.enter_context(replacing(file, keeps_identity=True))
                stream.write(data)
                stream.flush()


def fixes_for(paths: Sequence[str], request: Request, may_guess: bool = False) -> Fixes:
    """Work out the repairs to the named files and folders. Nothing is written."""
    fixes = Fixes()
    for variants in jobs_in(paths, request)[0]:
        for job, reading in variants.items():
            fixes.unusable += reading.refusals if job.is_unusable(reading) else ()
            _fix(job, _reread(job, fixes.drafts) if fixes.drafts else reading, paths, may_guess, fixes)
    return fixes


def _fix(job: Job, reading: Reading, paths: Sequence[str], may_guess: bool, fixes: Fixes) -> None:
    for _ in range(_MOST_ROUNDS):
        with _drafted(fixes.drafts):
            finder = RepairFinder(job, paths, may_guess)
            repairs = _apart(list(finder.repairs(job.examine(reading))))
        # All at once as a rule; if that breaks the robot, the first one that does not.
        for chosen in [repairs, *([repair] for repair in repairs if len(repairs) > 1)] if repairs else ():
            drafts = fixes.drafts | finder.apply(chosen)
            if _is_no_worse(after := _reread(job, drafts), reading):
                fixes.drafts, reading = drafts, after
                fixes.findings += [repair.finding for repair in chosen]
                break
        else:
            return


def _apart(repairs: list[Repair]) -> list[Repair]:
    """Return the repairs that touch none before them. The others get their turn in the next round."""
    kept: list[Repair] = []
    for repair in repairs:
        taken = [edit for other in kept if other.file == repair.file for edit in other.edits]
        if not any(edit.start <= other.end and other.start <= edit.end for edit in repair.edits for other in taken):
            kept.append(repair)
    return kept


def _is_no_worse(after: Reading, before: Reading) -> bool:
    refusals = [[finding.code for finding in reading.refusals] for reading in (after, before)]
    return all(refusals[0].count(code) <= refusals[1].count(code) for code in refusals[0])


def _reread(job: Job, drafts: Mapping[str, bytes]) -> Reading:
    with _drafted(drafts):
        return job.read()


@contextmanager
def _drafted(drafts: Mapping[str, bytes]) -> Iterator[None]:
    token = DRAFTS.set(drafts)
    try:
        yield
    finally:
        DRAFTS.reset(token)
