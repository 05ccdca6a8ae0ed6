"""The edits that fix findings. Importing this package registers them all."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from robosim.diagnostics import Finding
from robosim.formats.paths import enclosing_package
from robosim.formats.xml.decoding import DRAFTS
from robosim.formats.xml.editing import Document, Edit
from robosim.validation.examination import Examination
from robosim.validation.jobs import Job
from robosim.validation.repairs import guesses, names, values
from robosim.validation.repairs.spots import REPAIRERS, Spot

__all__ = ["Repair", "RepairFinder", "guesses", "names", "values"]


class Repair(NamedTuple):
    """The edits to one file, given by its real path, that fix one finding."""

    finding: Finding
    file: str
    edits: tuple[Edit, ...]


class RepairFinder:
    """Proposes repairs for one robot, in the named folders or in a named file's own package or folder."""

    def __init__(self, job: Job, paths: Sequence[str], may_guess: bool = False) -> None:
        self._may_guess = may_guess
        self._documents: dict[str, Document] = {}
        folder = os.path.dirname(os.path.realpath(job.file))
        own = [(enclosing_package(folder) or ("", folder))[1]] if job.is_named else []
        self._homes = [os.path.realpath(home) for home in (*paths, *own, job.request.srdf) if home]

    def repairs(self, examination: Examination) -> Iterator[Repair]:
        """Yield a repair for each finding that has one."""
        reading, subject, findings = examination
        written = {part.file for part in reading.xml_files}
        for finding in findings:
            if subject is None or finding.code not in REPAIRERS or not finding.file or finding.file not in written:
                continue
            file = os.path.realpath(finding.file)
            if any(Path(file).is_relative_to(home) for home in self._homes):
                spot = Spot(finding, subject, reading, self._document(file), self._may_guess)
                if edits := next(filter(None, (tuple(repairer(spot)) for repairer in REPAIRERS[finding.code])), None):
                    yield Repair(finding, file, edits)

    def apply(self, repairs: Sequence[Repair]) -> dict[str, bytes]:
        """Return the bytes of the files after these repairs, which must not overlap."""
        return {
            file: self._documents[file].edited(edit for r in repairs if r.file == file for edit in r.edits)
            for file in dict.fromkeys(repair.file for repair in repairs)
        }

    def _document(self, file: str) -> Document:
        if file not in self._documents:
            self._documents[file] = Document(DRAFTS.get({}).get(file) or Path(file).read_bytes())
        return self._documents[file]
