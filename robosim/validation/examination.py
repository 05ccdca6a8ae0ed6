"""From a file as read to the findings to report."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from robosim.description.reading import Reading
from robosim.diagnostics import Finding
from robosim.formats.text_files import InputError
from robosim.validation.merging import merged
from robosim.validation.rules import Subject, check_description, overrides
from robosim.validation.selection import is_fatal
from robosim.validation.suppression import without_suppressed

FurtherCheck = Callable[[Subject], Iterable[Finding]]


def examine(
    reading: Reading, reported: frozenset[str], payloads: Mapping[str, float], further: Sequence[FurtherCheck] = ()
) -> list[Finding]:
    """Return the findings whose codes are `reported` and that no comment silences, in order of place.

    The `further` checks run after the rules, if the file is a robot.
    """
    findings = list(reading.findings)
    if reading.description is not None:
        with np.errstate(all="ignore"):  # The numbers are the file's, and may be anything.
            subject = Subject(reading, reading.description, checked_payloads(payloads))
            findings = check_description(subject)
            findings += [finding for check in further if subject.robot for finding in check(subject)]
    findings = without_suppressed(findings, reading)
    return merged(finding for finding in findings if finding.code in reported or is_fatal(finding, reading))


def comparison_with(limits: tuple[overrides.Override, ...]) -> FurtherCheck:
    """Return the check that holds MoveIt's overrides against a description."""
    return lambda subject: overrides.rules.run(overrides.Comparison(subject, limits), subject.doubts)


def checked_payloads(payloads: Mapping[str, float]) -> Mapping[str, float]:
    """Return the payloads, or raise if one is no mass."""
    for link, mass in payloads.items():
        if not 0 <= mass < math.inf:
            raise InputError(f"the payload on {link!r} must be a mass of 0 kg or more, not {mass!r}")
    return payloads
