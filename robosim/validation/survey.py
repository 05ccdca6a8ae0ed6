"""Validating many files and folders, each under the configuration that is nearest to it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from robosim.description import codes
from robosim.description.reading import Reading
from robosim.diagnostics import Finding, Severity
from robosim.formats.reading import read
from robosim.formats.text_files import InputError, read_text
from robosim.validation.discovery import fragments, robot_files
from robosim.validation.examination import FurtherCheck, examine
from robosim.validation.selection import is_fatal
from robosim.validation.settings import Settings, nearest_settings

_LARGEST_QUOTED = 50_000_000  # bytes
_UNUSABLE = {kind.code for kind in (codes.UNREADABLE_FILE, codes.MALFORMED_XML, codes.NOT_A_ROBOT, codes.TOO_LARGE)}


@dataclass(frozen=True, slots=True)
class Request:
    """What the caller asks for over and above the configuration. `settings` replaces the search for one.

    `implied` holds the rules of the checks that were asked for, which the configuration's `select` cannot drop.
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
        )


@dataclass(slots=True)
class Survey:
    """The outcome. `texts` holds the files that findings point into, by name.

    `has_unusable_input` says that a file which was named outright is not a robot description at all.
    """

    findings: list[Finding] = field(default_factory=list)
    texts: dict[str | None, str] = field(default_factory=dict)
    robots: int = 0
    fragments: int = 0
    has_failed: bool = False
    has_unusable_input: bool = False


def survey(paths: Sequence[str], request: Request, further: Sequence[FurtherCheck] = ()) -> Survey:
    """Validate the named files, and the robots in the named folders."""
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
    readings = {file: _read(file, settings_of(file), request) for file in _distinct([*named, *found])}
    skipped = fragments(readings).difference(named)
    if len(skipped) == len(readings):
        raise InputError(f"there is no URDF, xacro or MJCF robot in {', '.join(paths)}")
    outcome = Survey(robots=len(readings) - len(skipped), fragments=len(skipped))
    all_links = {name for reading in readings.values() for name in _link_names(reading)}
    for file in [file for file in readings if file not in skipped]:
        reading, settings = readings.pop(file), settings_of(file)  # Its meshes are let go as soon as it is done.
        of_others = all_links - _link_names(reading)
        payloads = {link: mass for link, mass in settings.payloads.items() if link not in of_others}
        _add(outcome, reading, replace(settings, payloads=payloads), further)
        outcome.has_unusable_input |= file in named and any(f.code in _UNUSABLE for f in reading.findings)
    outcome.findings = list(dict.fromkeys(outcome.findings))  # Several robots may include one faulty file.
    return outcome


def _link_names(reading: Reading) -> set[str]:
    return {link.name for link in reading.description.links} if reading.description else set()


def _distinct(files: Iterable[str]) -> list[str]:
    first_names: dict[str, str] = {}
    for file in files:
        first_names.setdefault(os.path.realpath(file), file)
    return list(first_names.values())


def _read(file: str, settings: Settings, request: Request) -> Reading:
    return read(file, request.base, settings.packages, settings.args, request.fill_inertia)


def _add(outcome: Survey, reading: Reading, settings: Settings, further: Sequence[FurtherCheck]) -> None:
    findings = [
        replace(finding, file=_short(finding.file))
        for finding in examine(reading, settings.select - settings.ignore, settings.payloads, further)
        if is_fatal(finding, reading) or not (finding.file and settings.ignores(finding.file, finding.code))
    ]
    failing = (Severity.ERROR, Severity.WARNING) if settings.strict else (Severity.ERROR,)
    outcome.has_failed |= any(finding.severity in failing for finding in findings)
    outcome.findings += findings
    outcome.texts |= {_short(part.file): part.text for part in reading.xml_files if findings}
    for file in {finding.file for finding in findings if finding.line and finding.file not in outcome.texts}:
        if file and os.path.isfile(file) and os.path.getsize(file) < _LARGEST_QUOTED:
            with suppress(OSError, InputError):
                outcome.texts[file] = read_text(file)


def _short(file: str | None) -> str | None:
    """Name a file below the working folder from there, so that it has one name however it was reached."""
    if file is None:
        return None
    path = Path(os.path.abspath(file))
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else os.path.normpath(file)
