"""What `--fix` changes, or would."""

import difflib
import re
from collections import Counter
from pathlib import Path

from robosim.description.phrases import counted
from robosim.diagnostics import printable
from robosim.formats.xml.editing import Document
from robosim.validation.fixing import Fixes
from robosim.validation.survey import short


def patch(fixes: Fixes) -> str:
    """Return a unified diff of the files on disk against their drafts."""
    lines = []
    for file, draft in fixes.drafts.items():
        name = Path(short(file) or file).as_posix()
        old, new = (re.findall(r"[^\n]*\n|[^\n]+", Document(data).text) for data in (Path(file).read_bytes(), draft))
        for line in difflib.unified_diff(old, new, printable(name), printable(name)):
            shown = re.sub(r"[\0-\b\v-\f\x0e-\x1f\x7f-\x9f]|\r(?!\n)", lambda match: printable(match[0]), line)
            lines.append(shown if line.endswith("\n") else f"{shown}\n\\ No newline at end of file\n")
    return "".join(lines)


def account(fixes: Fixes, is_dry_run: bool) -> str:
    """Return a line such as "Fixed 3 findings in 1 file: 2 LIM011, 1 SPL001."."""
    if not fixes.findings:
        return "Nothing can be fixed automatically."
    counts = ", ".join(f"{n} {code}" for code, n in Counter(finding.code for finding in fixes.findings).most_common())
    amount = f"{counted(len(fixes.findings), 'finding')} in {counted(len(fixes.drafts), 'file')}"
    return f"{'Would fix' if is_dry_run else 'Fixed'} {amount}: {counts}."
