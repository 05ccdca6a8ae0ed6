"""A list of the findings that a project already has, so that only new ones fail its checks."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from robosim.diagnostics import Finding, Severity, Source
from robosim.files import replacing
from robosim.formats.paths import seen_from
from robosim.formats.text_files import InputError, read_text

VERSION = 1
_CONFLICT = re.compile(r"^(?:<{7}|={7}|>{7}|\|{7}).*$", re.MULTILINE)
_OWN_LINE = re.compile(r'\s*(?:[{}\]]?|"version": \d+,|"findings": \[|\{"file": .*"code": .*\},?)')


class _Key(NamedTuple):
    """What makes a finding the same one. Lines move and wordings change, so neither counts."""

    file: str
    code: str
    severity: str
    element: str | None


class Baseline:
    """The entries of a baseline file. Each hides one finding."""

    def __init__(self, path: str) -> None:
        self._folder = os.path.dirname(os.path.abspath(path))
        self._messages: dict[_Key, list[str]] = defaultdict(list)
        self._examined: set[str] = set()
        for key, message in _entries(path):
            self._messages[key].append(message)

    @property
    def unclaimed(self) -> int:
        """How many entries about the examined files have hidden nothing."""
        return sum(len(messages) for key, messages in self._messages.items() if key.file in self._examined)

    def claim(self, findings: Sequence[Finding], examined: Iterable[str | None]) -> set[Finding]:
        """Return the findings that are listed, and use their entries up. Where there is a choice, wording decides."""
        self._examined.update(seen_from(self._folder, file) for file in examined if file)
        known = set()
        for must_match in (True, False):
            for finding in findings:
                key = _key(finding, self._folder)
                # A later release may take a milder view of the same thing.
                graver = list(Severity)[list(Severity).index(finding.severity) :: -1]
                entries = (self._messages[key._replace(severity=severity.value)] for severity in graver)
                messages = next(filter(None, entries), [])
                if finding not in known and (finding.message in messages if must_match else messages):
                    messages.remove(finding.message if must_match else messages[0])
                    known.add(finding)
        return known


def write_baseline(path: str, findings: Iterable[Finding]) -> None:
    """Write the findings, one a line and in an order that moved lines do not change."""
    if os.path.isfile(path) and os.path.getsize(path) and not _is_baseline(path):
        raise InputError("this file is no baseline, and is not written over; choose another name", Source(path))
    folder = os.path.dirname(os.path.abspath(path))
    entries = sorted(json.dumps({**_key(f, folder)._asdict(), "message": f.message}) for f in findings)
    lines = ",".join(f"\n    {entry}" for entry in entries)
    with replacing(path) as stream:
        stream.write(f'{{\n  "version": {VERSION},\n  "findings": [{lines}\n  ]\n}}\n'.encode())


def _is_baseline(path: str) -> bool:
    """Whether a file holds nothing but a baseline, as it was written or with the marks of a merge conflict."""
    try:
        text = read_text(path)
        if _CONFLICT.search(text):
            return all(map(_OWN_LINE.fullmatch, _CONFLICT.sub("", text).splitlines()))
        _entries(path)
    except InputError:
        return False
    document = json.loads(text)
    return document.keys() == {"version", "findings"} and all(
        len(e) == len(_Key._fields) + 1 for e in document["findings"]
    )


def _key(finding: Finding, folder: str) -> _Key:
    file = seen_from(folder, finding.file) if finding.file else ""
    return _Key(file, finding.code, finding.severity.value, finding.element)


def _entries(path: str) -> list[tuple[_Key, str]]:
    if not os.path.exists(path):
        raise InputError("there is no such baseline; --write-baseline makes one", Source(path))
    text = read_text(path)
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not JSON: {error}", Source(path, getattr(error, "lineno", None))) from None
    if isinstance(document, dict) and str(document.get("version", VERSION)) != str(VERSION):
        raise InputError(f"this robosim reads baseline version {VERSION}, not {document['version']!r}", Source(path))
    try:
        entries = [(_Key(*(entry[name] for name in _Key._fields)), entry["message"]) for entry in document["findings"]]
        hash(tuple(entries))
    except (KeyError, TypeError):
        raise InputError("this is no baseline; --write-baseline makes one", Source(path)) from None
    return entries
