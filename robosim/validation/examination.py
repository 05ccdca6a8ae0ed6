"""From a file as read to the findings to report."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from robosim.description.reading import Reading
from robosim.diagnostics import Finding
from robosim.formats.input_limits import MAGNITUDE
from robosim.formats.text_files import InputError
from robosim.validation.companions import Companions
from robosim.validation.merging import merged
from robosim.validation.origins import at_their_numbers
from robosim.validation.rules import Subject, check_description
from robosim.validation.rules.overrides import Override
from robosim.validation.selection import is_fatal
from robosim.validation.suppression import without_suppressed

FurtherCheck = Callable[[Subject, Sequence[Override]], Iterable[Finding]]


class Examination(NamedTuple):
    """The findings about one robot. There is no `subject` if reading stopped early."""

    reading: Reading
    subject: Subject | None
    findings: list[Finding]


def examine(
    reading: Reading,
    reported: frozenset[str],
    payloads: Mapping[str, float],
    companions: Companions,
    further: Sequence[FurtherCheck] = (),
) -> Examination:
    """Find what has a `reported` code and no comment to silence it, in order of place.

    The `further` checks run after the rules, if the file is a robot.
    """
    findings, subject = list(reading.findings), None
    if reading.description is not None:
        with np.errstate(all="ignore"):  # The numbers are the file's, and may be anything.
            subject = Subject(reading, reading.description, checked_payloads(payloads))
            companions.note_starts(subject)
            findings = check_description(subject)
            if subject.robot is not None:
                findings += companions.check(subject)
                findings += [finding for check in further for finding in check(subject, companions.overrides)]
    if companions.srdf is not None:
        reading = replace(reading, xml_files=reading.xml_files + companions.srdf.xml_files)
    findings = without_suppressed(findings, reading)
    kept = (finding for finding in findings if finding.code in reported or is_fatal(finding, reading))
    return Examination(reading, subject, merged(at_their_numbers(kept, reading)))


def checked_payloads(payloads: Mapping[str, float]) -> Mapping[str, float]:
    """Return the payloads, or raise if one is no mass."""
    for link, mass in payloads.items():
        if not 0 <= mass < MAGNITUDE:
            raise InputError(f"the payload on {link!r} must be a mass of 0 kg or more, not {mass!r}")
    return payloads
