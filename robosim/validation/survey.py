"""Validating many files and folders."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from robosim.description.codes import NOT_A_ROBOT
from robosim.description.reading import Reading
from robosim.diagnostics import Finding, Severity
from robosim.formats.text_files import InputError, read_text
from robosim.validation.baseline import Baseline
from robosim.validation.examination import FurtherCheck
from robosim.validation.jobs import Job, Request, jobs_in
from robosim.validation.merging import by_cause
from robosim.validation.repairs import RepairFinder
from robosim.validation.selection import is_fatal

_LARGEST_QUOTED = 50_000_000  # bytes
_MOST_TRIED = 500  # With more findings than this, counting the repairs is not worth the wait.


@dataclass(slots=True)
class Survey:
    """The outcome. `texts` holds the files that findings point into, by name.

    `fatal` are the findings that keep a file from loading. A baseline hides `known` ones, and lists `fixed_since`
    others for these files. `has_unusable_input` says that a file which was named outright is no robot at all.
    If it `is_long`, each finding is reported by itself.
    """

    findings: list[Finding] = field(default_factory=list)
    fatal: set[Finding] = field(default_factory=set)
    texts: dict[str | None, str] = field(default_factory=dict)
    robots: int = 0
    variants: int = 0
    fragments: int = 0
    known: int = 0
    fixed_since: int = 0
    repairable: int = 0
    has_failed: bool = False
    has_unusable_input: bool = False
    is_long: bool = False

    def reported(self) -> list[Finding]:
        """Return the findings as they are reported and counted."""
        return self.findings if self.is_long else by_cause(self.findings)

    def keep_only_fatal(self) -> None:
        """Hide all that a baseline written just now would."""
        self.known, self.repairable, self.has_failed = len(self.findings) - len(self.fatal), 0, bool(self.fatal)
        self.findings = [finding for finding in self.findings if finding in self.fatal]


def survey(paths: Sequence[str], request: Request, further: Sequence[FurtherCheck] = ()) -> Survey:
    """Validate the named files, and the robots in the named folders."""
    robots, fragments = jobs_in(paths, request)
    outcome = Survey(robots=len(robots), variants=sum(map(len, robots)), fragments=fragments)
    baseline_in, baselines = cache(Baseline), set[Baseline]()
    is_new: dict[Finding, bool] = {}  # Several robots may include one faulty file.
    while robots:
        variants = robots.pop(0)  # Its meshes are let go as soon as it is done.
        settings = next(iter(variants)).settings
        findings, repairable = _findings_of(variants, paths, further, outcome)
        fresh = [finding for finding in findings if finding not in is_new]
        known: set[Finding] = set()
        if settings.baseline is not None:
            baselines.add(baseline := baseline_in(settings.baseline))
            files = [part.file for reading in variants.values() for part in reading.xml_files]
            known = baseline.claim([finding for finding in fresh if finding not in outcome.fatal], files)
        is_new |= {finding: finding not in known for finding in fresh}
        outcome.repairable += len(repairable.intersection(fresh) - known)
        failing = (Severity.ERROR, Severity.WARNING) if settings.strict else (Severity.ERROR,)
        outcome.has_failed |= any(is_new[finding] and finding.severity in failing for finding in findings)
        _keep_texts(outcome, [finding for finding in fresh if is_new[finding]], variants.values())
    outcome.findings = [finding for finding in is_new if is_new[finding]]
    outcome.known = len(is_new) - len(outcome.findings)
    if request.select is None and not request.ignore:
        outcome.fixed_since = sum(baseline.unclaimed for baseline in baselines)
    return outcome


def _findings_of(
    variants: Mapping[Job, Reading], paths: Sequence[str], further: Sequence[FurtherCheck], outcome: Survey
) -> tuple[list[Finding], set[Finding]]:
    """Return a robot's findings, and those with a repair. One that only some variants have names the first."""
    jobs_with: dict[Finding, list[Job]] = defaultdict(list)
    fatal, repairable = set(), set()
    for job, reading in variants.items():
        examination = job.examine(reading, further)
        outcome.has_unusable_input |= job.is_unusable(reading)
        if len(examination.findings) <= _MOST_TRIED:
            repairable |= {repair.finding for repair in RepairFinder(job, paths).repairs(examination)}
        fatal |= {finding for finding in examination.findings if is_fatal(finding, reading)}
        for finding in examination.findings:
            jobs_with[finding].append(job)
    shown = {}
    for finding, (first, *others) in jobs_with.items():
        arguments = " ".join(f"{name}:={value}" for name, value in first.variant.items())
        note = f" [with {arguments}{f' and {len(others)} more' * bool(others)}]" * (len(others) + 1 < len(variants))
        message, hint = (_without_working_folder(text) for text in (finding.message + note, finding.hint))
        shown[finding] = replace(finding, file=short(finding.file), message=message, hint=hint)
    outcome.fatal.update(map(shown.__getitem__, fatal))
    return list(shown.values()), {shown[finding] for finding in repairable}


def _keep_texts(outcome: Survey, findings: Sequence[Finding], readings: Iterable[Reading]) -> None:
    outcome.texts |= {short(part.file): part.text for reading in readings for part in reading.xml_files if findings}
    quotable = (finding for finding in findings if finding.line and finding.code != NOT_A_ROBOT.code)
    for file in {finding.file for finding in quotable if finding.file not in outcome.texts}:
        if file and os.path.isfile(file) and os.path.getsize(file) < _LARGEST_QUOTED:
            with suppress(OSError, InputError):
                outcome.texts[file] = read_text(file)


def _without_working_folder(text: str) -> str:
    """A report or a baseline is read on other machines."""
    return re.sub(rf"(?<![\w/.-])(?:file://)?{re.escape(os.getcwd() + os.sep)}", "", text)


def short(file: str | None) -> str | None:
    """Name a file below the working folder from there, so that it has one name however it was reached."""
    if file is None:
        return None
    path = Path(os.path.abspath(file))
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else os.path.normpath(file)
