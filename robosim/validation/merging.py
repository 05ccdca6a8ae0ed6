"""One cause gives one finding: a macro's line that makes many elements, or a habit that runs through a file."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from robosim.description.codes import ABSENT_PACKAGE
from robosim.description.phrases import listed
from robosim.description.registry import RULES
from robosim.diagnostics import Finding

LIKEWISE = "; likewise "
_SIDE = re.compile(r"left|right|^[lr]|(?<=_)[lr](?![a-z])")
_HABIT = 3  # So many findings of one kind in a file are no longer single mistakes.


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Return the findings in order of place, with those that differ only in their element made one."""
    groups: dict[tuple[object, ...], list[Finding]] = defaultdict(list)
    for finding in dict.fromkeys(findings):
        wording = finding.message.replace(repr(finding.element), "")
        groups[finding.code, finding.file, finding.line, wording].append(finding)
    single = [
        replace(first, message=first.message + LIKEWISE + listed((str(f.element) for f in others), len(others)))
        if others and first.element
        else first
        for first, *others in groups.values()
    ]
    return sorted(single, key=lambda finding: (finding.file or "", finding.line or 0, finding.code))


def by_cause(findings: Iterable[Finding]) -> list[Finding]:
    """Return the findings with each file's many of one cause made one, in the place of the first.

    This comes last, since comments, baselines and repairs deal with single elements.
    """
    listing = list(findings)
    groups: dict[object, list[Finding]] = defaultdict(list)
    for finding in listing:
        groups[_cause(finding)].append(finding)
    instead: dict[Finding, Finding | None] = {}
    for first, *others in groups.values():
        if first.code == ABSENT_PACKAGE.code:
            instead |= dict.fromkeys(others)
        elif len(others) + 1 >= _HABIT or (others and _is_on_both_sides(first, others[0])):
            message = first.message + (", " if LIKEWISE in first.message else LIKEWISE)
            instead |= {first: replace(first, message=message + mentions(others)), **dict.fromkeys(others)}
    return [kept for finding in listing if (kept := instead.get(finding, finding))]


def mentions(findings: Iterable[Finding]) -> str:
    """Return the elements of these findings with their lines; the message of one that has neither."""
    return ", ".join(dict.fromkeys(map(_mention, findings)))


def _cause(finding: Finding) -> object:
    if finding.code == ABSENT_PACKAGE.code:  # However many robots draw on it.
        return finding.code, finding.severity, finding.element
    if finding.element is None:
        return finding
    wording = finding.message.partition(LIKEWISE)[0].replace(repr(finding.element), ""), finding.hint
    return finding.code, finding.severity, finding.file, RULES[finding.code].once or wording


def _is_on_both_sides(first: Finding, second: Finding) -> bool:
    """The left and the right limb are copies, so that their findings differ only in names and signs."""
    ours, theirs = (re.sub("'[^']*'|-", "", finding.message) for finding in (first, second))
    names = [_SIDE.sub("", str(finding.element).lower()) for finding in (first, second)]
    return ours == theirs and names[0] == names[1]


def _mention(finding: Finding) -> str:
    names = [repr(finding.element)] if finding.element else []
    names += finding.message.split(LIKEWISE)[1:]
    if not finding.line:
        return ", ".join(names) or finding.message
    return f"{', '.join(names)} (line {finding.line})" if names else f"line {finding.line}"
