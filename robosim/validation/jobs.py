"""From the paths that were named to the robots to examine, each under the configuration that is nearest to it."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from robosim.description import codes
from robosim.description.reading import Reading
from robosim.diagnostics import Source
from robosim.formats.reading import read
from robosim.formats.text_files import InputError
from robosim.formats.trust import Trust, trust_in
from robosim.formats.xacro.omissions import absence
from robosim.validation.companions import read_companions
from robosim.validation.discovery import fragments, robot_files
from robosim.validation.examination import Examination, FurtherCheck, examine
from robosim.validation.selection import is_fatal
from robosim.validation.settings import Settings, nearest_settings

_UNUSABLE = {kind.code for kind in (codes.UNREADABLE_FILE, codes.MALFORMED_XML, codes.NOT_A_ROBOT, codes.TOO_LARGE)}
_MOST_VALUES = 64
_MOST_ARGUMENTS = 3


@dataclass(frozen=True, slots=True)
class Request:
    """What the caller asks for over and above the configuration. `settings` replaces the search for one.

    `implied` holds the rules of the checks that were asked for, which the configuration's `select` cannot drop.
    `shows_known` sets every baseline aside.
    """

    settings: Settings | None = None
    select: frozenset[str] | None = None
    implied: frozenset[str] = frozenset()
    ignore: frozenset[str] = frozenset()
    strict: bool | None = None
    packages: Mapping[str, str] = field(default_factory=dict)
    args: Mapping[str, str] = field(default_factory=dict)
    payloads: Mapping[str, float] = field(default_factory=dict)
    base: str | None = None
    fill_inertia: bool = False
    limits: str | None = None
    srdf: str | None = None
    baseline: str | None = None
    shows_known: bool = False

    def over(self, settings: Settings) -> Settings:
        """Return the settings with this request laid over them. A selection starts afresh."""
        return replace(
            settings,
            select=settings.select | self.implied if self.select is None else self.select,
            ignore=self.ignore | (settings.ignore if self.select is None else frozenset()),
            strict=settings.strict if self.strict is None else self.strict,
            packages={**settings.packages, **self.packages},
            args={**settings.args, **self.args},
            payloads={**settings.payloads, **self.payloads},
            matrix={name: values for name, values in settings.matrix.items() if name not in self.args},
            limits={"*": self.limits} if self.limits else settings.limits,
            srdf={"*": self.srdf} if self.srdf else settings.srdf,
            baseline=None if self.shows_known else self.baseline or settings.baseline,
        )


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    """One robot file with one `variant`, a choice from the matrix. No search led to one that `is_named`."""

    file: str
    variant: Mapping[str, str]
    settings: Settings
    request: Request
    is_named: bool
    trust: Trust

    @property
    def args(self) -> dict[str, str]:
        """All its xacro arguments."""
        return {**self.settings.args, **self.variant}

    def read(self) -> Reading:
        """Read the file as it is now."""
        request = self.request
        return read(self.file, request.base, self.settings.packages, self.args, request.fill_inertia, self.trust)

    def examine(self, reading: Reading, further: Sequence[FurtherCheck] = ()) -> Examination:
        """Find what the settings ask to be told."""
        settings = self.settings
        limits, srdf = (settings.companion(files, self.file, self.args) for files in (settings.limits, settings.srdf))
        companions = read_companions(limits, srdf, settings.packages, self.args, self.trust)
        found = examine(reading, settings.select - settings.ignore, settings.payloads, companions, further)
        kept = [f for f in found.findings if is_fatal(f, reading) or not (f.file and settings.ignores(f.file, f.code))]
        return found._replace(findings=kept)

    def is_unusable(self, reading: Reading) -> bool:
        """Return whether a file that was named outright is not a robot description at all."""
        return self.is_named and any(finding.code in _UNUSABLE for finding in reading.findings)


def jobs_in(paths: Sequence[str], request: Request) -> tuple[list[dict[Job, Reading]], int]:
    """Return the variants of each robot among the named files and folders, and how many fragments there are."""
    settings_near = cache(nearest_settings)

    def settings_of(file: str) -> Settings:
        own = request.settings or settings_near(Path(os.path.abspath(file)).parent)
        return request.over(own or settings_near(Path.cwd()) or Settings())

    named = [path for path in paths if not os.path.isdir(path)]
    found = [
        file
        for folder in filter(os.path.isdir, paths)
        for file in robot_files(folder, lambda file: settings_of(file).excludes(file))
    ]
    # A configuration that a search has found is the author's word, not the user's.
    stated = request.over(request.settings or Settings())
    trust = trust_in(stated.packages, stated.args, for_report=True).with_paths(set(paths) - set(named))
    robots = {
        file: _variants(Job(file, {}, settings_of(file), request, file in named, trust))
        for file in _distinct(named + found)
    }
    skipped = fragments({file: list(variants.values()) for file, variants in robots.items()}).difference(named)
    if len(skipped) == len(robots):
        raise InputError(f"there is no URDF, xacro, MJCF or SDFormat robot in {', '.join(paths)}")
    all_links = {name for variants in robots.values() for reading in variants.values() for name in _links(reading)}
    return [
        {_without_payloads(job, all_links - _links(reading)): reading for job, reading in variants.items()}
        for file, variants in robots.items()
        if file not in skipped
    ], len(skipped)


def _variants(job: Job) -> dict[Job, Reading]:
    """Read a file with each choice of those arguments that it, or what it includes, mentions."""
    readings: dict[Job, Reading] = {}
    used: list[dict[str, str]] = []  # What each reading so far depended on. A choice that agrees would give the same.
    for variant in job.settings.variants():
        if not any(earlier.items() <= variant.items() for earlier in used):
            reading = replace(job, variant=variant).read()
            texts = [file.text for file in reading.xml_files]
            used.append({k: v for k, v in variant.items() if not texts or any(k in text for text in texts)})
            readings |= _as_far_as_possible(replace(job, variant=used[-1]), reading)
    return readings


def _as_far_as_possible(job: Job, reading: Reading) -> Iterator[tuple[Job, Reading]]:
    """A search goes on where a file that was named would fail: for want of an argument's value, or of a package."""
    if job.is_named or reading.description is not None or not reading.refusals:
        yield job, reading
        return
    failure = reading.refusals[0]
    source = Source(failure.file, failure.line)
    name, values = next(iter(reading.choices.items()), ("", ()))
    if failure.code == codes.XACRO_FAILED.code and failure.element:
        omitted = f"all of {os.path.basename(job.file)}"
        yield job, Reading((absence(failure.element, source, os.path.dirname(os.path.abspath(job.file)), omitted),))
    elif values and name not in job.args and len(values) <= _MOST_VALUES and len(job.variant) < _MOST_ARGUMENTS:
        message = f"the argument {name} has no default that leads to a file, so it was tried as {', '.join(values)}"
        note = codes.NO_USABLE_DEFAULT.at(Source(job.file), message, f"to choose one, give --arg {name}:=VALUE", name)
        for chosen in (replace(job, variant={**job.variant, name: value}) for value in values):
            for final, found in _as_far_as_possible(chosen, chosen.read()):
                yield final, replace(found, findings=(note, *found.findings))
    else:
        yield job, reading


def _without_payloads(job: Job, of_others: set[str]) -> Job:
    payloads = {link: mass for link, mass in job.settings.payloads.items() if link not in of_others}
    return replace(job, settings=replace(job.settings, payloads=payloads))


def _links(reading: Reading) -> set[str]:
    return {link.name for link in reading.description.links} if reading.description else set()


def _distinct(files: Iterable[str]) -> list[str]:
    first_names: dict[str, str] = {}
    for file in files:
        first_names.setdefault(os.path.realpath(file), file)
    return list(first_names.values())
