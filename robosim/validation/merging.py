"""One line of a file can make many elements, as a macro does. What is wrong with it is said once."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from robosim.description.phrases import listed
from robosim.diagnostics import Finding

LIKEWISE = "; likewise "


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
