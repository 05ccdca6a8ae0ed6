"""Files as editors save them give the same robot; what is no XML is refused on its line."""

import codecs

import pytest

import robosim
from robosim.formats import input_limits
from robosim.formats.reading import read_text
from support.urdf_samples import LIMIT, pendulum

TEXT = pendulum().replace("bob", "épaule")


def declared(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>{TEXT}'


SAME = {
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "CR": TEXT.replace("\n", "\r").encode(),
    "byte-order mark": codecs.BOM_UTF8 + declared("utf-8").encode(),
    "two byte-order marks": 2 * codecs.BOM_UTF8 + TEXT.encode(),
    "UTF-16": declared("utf-16").encode("utf-16"),
    "UTF-16, big-endian": codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
    "Latin-1": declared("ISO-8859-1").encode("latin-1"),
    "Mac Roman": declared("macintosh").encode("mac-roman"),
    "single quotes": TEXT.replace('"', "'").encode(),
    "spaced attributes": TEXT.replace('="', ' =\t" ').encode(),
    "default namespace": TEXT.replace("<robot ", '<robot xmlns="http://www.ros.org" ').encode(),
    "prefixed": TEXT.replace("<", "<u:").replace("<u:/", "</u:").replace("<u:robot", '<u:robot xmlns:u="u:"').encode(),
    "doctype": f"<!DOCTYPE robot SYSTEM 'urdf.dtd'>{TEXT}".encode(),
    "tags in comments": TEXT.replace("<link", "<!-- <link> \a --><?ide <x ?><a><![CDATA[<b>&]]></a><link").encode(),
}
TOLERATED = {
    "Latin-1 undeclared": TEXT.encode("latin-1"),
    "declared UTF-16, saved as UTF-8": declared("utf-16").encode(),
    "unknown encoding": declared("ansi-7").encode(),
    "space before the declaration": b"  " + declared("utf-8").encode(),
    "a tool's message first": b"xacro: in-order processing became default " + TEXT.encode(),
    "end-of-file mark": TEXT.encode() + b"\x1a",
    "dashes in a comment": TEXT.replace("<link", "<!-- ---- --><link").encode(),
    "undeclared prefix": TEXT.replace("</robot>", '<gazebo><sensor:ray gz:type="x"/></gazebo></robot>').encode(),
    "invalid namespace": TEXT.replace("<robot ", '<robot xmlns:cad="my exporter" ').encode(),
    "bare ampersand": TEXT.replace('"sample"', '"R&D"').encode(),
    "touching attributes": TEXT.replace('" upper', '"upper').encode(),
}


@pytest.mark.parametrize("kind", SAME | TOLERATED)
def test_ways_of_saving_give_the_same_robot(tmp_path, kind):
    path = tmp_path / "bras modèle.URDF"
    path.write_bytes((SAME | TOLERATED)[kind])

    robot = robosim.load(path)

    assert robot.link("épaule").mass == 1.5
    assert (robot.joint("pivot").upper, robot.joint("pivot").source.line) == (2, 4)
    assert [finding.code for finding in robot.warnings] == ["XML005"] * (kind in TOLERATED)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [(name, "utf-8") for name in ("α", "ÅÄÖ", "плечо", "é°±²³", "☃→✓")]
    + [("плечо", "windows-1251"), ("肩", "Shift_JIS"), ("关节", "GBK"), ("łokieć", "ISO-8859-2"), ("€è", "cp1252")],
)
def test_a_name_in_a_short_file_is_not_taken_for_another_encoding(name, encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>' * (encoding != "utf-8")
    robot = robosim.loads(f'{text}<robot name="r"><link name="{name}"/></robot>'.encode(encoding))

    assert (robot.links[0].name, robot.warnings) == (name, ())


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (TEXT.encode("utf-16-be"), "UTF-16 with no byte-order mark"),
        (TEXT.encode("utf-32"), "UTF-32"),
        (TEXT.encode("utf-16")[:-1], "damaged"),
    ],
    ids=["no mark", "UTF-32", "cut short"],
)
def test_an_encoding_that_is_not_read_is_refused_by_name(data, words):
    with pytest.raises(robosim.DescriptionError, match=words):
        robosim.loads(data)


def test_an_element_is_placed_where_its_tag_opens_however_long_the_file():
    text = pendulum("\n" * 70_000 + "<!-- two\nlines -->" + LIMIT.replace(" ", "\n"))

    assert robosim.loads(text).joint("pivot").sources["limit"].line == 70_005


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "empty"),
        ("\0\1\2<", 1, "not XML"),
        ("<!DOCTYPE html>\n<html><p></html>", 1, "web page"),
        ("version https://git-lfs.github.com/spec/v1\n", 1, "git lfs pull"),
        ("\n<launch/>", 2, "launch file"),
        (TEXT[:-40], 4, "cut short"),
        (TEXT.replace("</joint>", "</link>"), 4, "mismatch"),
        (TEXT.replace("<joint", "<!-- <joint"), 4, "never closed"),
        (TEXT.replace('"pivot"', "“pivot”"), 4, "typographic"),
        ('<!DOCTYPE robot [<!ENTITY e "x">]>\n<robot name="&e;"/>', 2, "entities are not expanded"),
        ("<robot>" + "<a>" * 5000 + "</a>" * 5000 + "</robot>", 1, "nested more than"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_what_is_no_robot_is_refused_with_line_and_cause(text, line, words):
    with pytest.raises(robosim.DescriptionError, match=words) as caught:
        robosim.loads(text)

    assert caught.value.line == line


def test_an_outside_entity_is_not_read(tmp_path):
    (tmp_path / "private.txt").write_text("confidential")
    path = tmp_path / "robot.urdf"
    path.write_text('<!DOCTYPE robot [<!ENTITY e SYSTEM "private.txt">]><robot name="r"><a>&e;</a></robot>')

    with pytest.raises(robosim.DescriptionError, match="entities") as caught:
        robosim.load(path)

    assert "confidential" not in str(caught.value)


@pytest.mark.parametrize(("limit", "value"), [("XML_BYTES", 100), ("ELEMENTS", 5), ("NESTING", 3)])
def test_input_beyond_a_limit_is_refused(monkeypatch, limit, value):
    monkeypatch.setattr(input_limits, limit, value)

    assert [finding.code for finding in read_text(TEXT).findings] == ["XML004"]
