"""The note about links that overlap at rest."""

from robosim.formats.reading import read
from robosim.validation.motion import overlap_findings
from robosim.validation.rules import Subject
from support.faults import FIXTURES


def notes(path):
    return list(overlap_findings(Subject(reading := read(path), reading.description, {})))


def test_two_jaws_in_one_place_overlap_by_their_diameter():
    (finding,) = (f for f in notes(FIXTURES / "crane.urdf") if "'left_jaw' and 'right_jaw'" in f.message)

    assert (finding.code, finding.severity) == ("GEO004", "note")
    assert "40 mm" in finding.message


def test_links_that_are_apart_get_no_note():
    assert notes(FIXTURES / "crane.xml") == []
