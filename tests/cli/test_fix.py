"""`robosim validate --fix`: a mistake that is planted in a sound file is taken out again, byte for byte."""

import errno
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import robosim
from robosim.files import replacing
from robosim.formats.xml.editing import Document
from support.faults import FIXTURES, GRAB_BOX, HOOK, JIB_INERTIA, LUFF, XACRO, Change, mjcf, urdf, write_cube

CRANE = (FIXTURES / "crane.urdf").read_text()
SWAPPED = 'lower="1.9" upper="-1.2"'
MOUNT = '<child link="hook"/>'


@pytest.mark.parametrize(
    "mistake",
    [
        urdf(LUFF, SWAPPED),
        urdf(LUFF, 'lower="1,9" uper="-1,2"'),
        urdf('xyz="0 0 0.4"', 'xyz="0, 0, 0.4"'),
        urdf(JIB_INERTIA, JIB_INERTIA.replace(".", ",")),
        urdf('<origin xyz="0 0 0.4"/>', '<orgin xzy="0 0 0.4"/>'),
        urdf('<origin xyz="0 0 0.4"/>', '<origin xyz="0\t0\t0.4"/>'),
        urdf("<limit " + LUFF, "<limits " + LUFF),
        urdf('mass value="2"', 'mass vaule="2"'),
        urdf('mass value="2"', 'mass value="2 "'),
        urdf('<parent link="mast"/>', '<parent link="Mast"/>'),
        urdf('<child link="left_jaw"/>', '<child link="leftjaw"/>'),
        mjcf('"-70 110"', '"110 -70"'),
        mjcf('"-30 30"', '"30 -30"'),
        mjcf("damping=", "dampng="),
        Change(XACRO, "<parent link", "<parnet link"),
    ],
    ids=lambda mistake: mistake.new[-40:],
)
def test_a_mistake_is_taken_out(run, tmp_path, mistake):
    path = mistake.write(tmp_path)

    status, output = run("validate", path, "--fix", "--strict")

    assert (status, path.read_bytes()) == (0, (FIXTURES / mistake.fixture).read_bytes()), output


@pytest.mark.parametrize(
    ("mistake", "fixed"),
    [
        (urdf('<origin xyz="0 0 0.4"/>', "<origin><xyz>0 0 0.4</xyz></origin>"), '<origin xyz="0 0 0.4"></origin>'),
        (urdf('<dynamics damping="0.4"/>', "<dynamics/>"), '<dynamics damping="0"/>'),
        (urdf(GRAB_BOX, GRAB_BOX + '<origin xyz="0 0 0.001"/>'), '<origin xyz="0 0 0.001"/>\n      <geometry>'),
        (urdf(GRAB_BOX, '<mesh filename=".\\Grab.OBJ"/>'), '<mesh filename="grab.obj"/>'),
        (urdf(HOOK, HOOK + '<gazebo reference="Grab"><mu1>1</mu1></gazebo>'), 'reference="grab"'),
        (
            urdf(HOOK, HOOK + '<joint name="bolt" type="fixed"><parent link="world"/><child link="foot"/></joint>'),
            '<link name="world"/><joint name="bolt"',
        ),
    ],
)
def test_a_fault_gets_its_one_repair(run, tmp_path, mistake, fixed):
    write_cube(tmp_path / "grab.obj", 0.06)
    path = mistake.write(tmp_path)

    assert run("validate", path, "--fix", "--strict")[0] == 0
    assert fixed in path.read_text()


@pytest.mark.parametrize(
    "fault",
    [
        urdf(LUFF, 'lower="-68.8" upper="108.9"'),
        urdf(JIB_INERTIA, 'ixx="1" iyy="1" izz="1"'),
        urdf('effort="30"', 'effort="1,250"'),
        urdf('<origin xyz="0 0 0.4"/>', '<origin pos="0 0 0.4"/>'),
        urdf('<axis xyz="0 1 0"/>', '<axsi xyz="0 0 0"/>'),
        urdf('<parent link="jib"/>', '<parent link="rib"/>'),
        urdf(HOOK, HOOK + '<gazebo reference="grab2"><mu1>1</mu1></gazebo>'),
        urdf(LUFF, SWAPPED + ' effort="30" velocity="1.5"/><!-- robosim: ignore LIM011 --><x'),
        Change(XACRO, "${-radians(20)}", "${radians(50)}"),
        Change(XACRO, "${-radians(20)}", "0.9"),
        urdf(HOOK, HOOK + '<gazebo reference="lfoot"><mu1>1</mu1></gazebo>'),
        urdf(LUFF, 'lower="0" upper="-1"'),
        urdf('<dynamics damping="0.4"/>', '<xdynamics damping="0.4"/>'),
        urdf('<origin xyz="0 0 0.4"/>', '<orgin xyz="0 0 9"/><origin xyz="0 0 0.4"/>'),
    ],
    ids=lambda fault: fault.new[-40:],
)
def test_what_takes_a_guess_or_is_computed_or_silenced_stays(run, tmp_path, fault):
    before = (path := fault.write(tmp_path)).read_bytes()

    assert "Nothing can be fixed" in run("validate", path, "--fix")[1]
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("fault", "fixed"),
    [
        (urdf('<parent link="mast"/>', '<parent link="mist"/>'), '<parent link="mast"/>'),
        (urdf(LUFF, 'lower="1.9" upper="1.2"'), 'lower="1.2" upper="1.9"'),
        (urdf(MOUNT, MOUNT + '<mimic joint="left"/>'), MOUNT + "\n"),
        (urdf(GRAB_BOX, '<mesh filename="old/grab.obj"/>'), '<mesh filename="grab.obj"/>'),
    ],
    ids=["another word", "a lost minus", "a mimic", "another folder"],
)
def test_a_repair_that_may_be_wrong_is_a_guess(run, tmp_path, fault, fixed):
    write_cube(tmp_path / "grab.obj", 0.06)
    before = (path := fault.write(tmp_path)).read_text()

    run("validate", path, "--fix")
    assert path.read_text() == before
    run("validate", path, "--fix", "--guess")
    assert path.read_text() != before and fixed in path.read_text()


def test_not_even_a_guess_changes_sides_or_packages(run, tmp_path):
    (tmp_path / "package.xml").write_text("<package><name>arm</name></package>")
    write_cube(tmp_path / "base.obj", 0.06)
    text = """<robot name="r"><link name="lwrist"/><gazebo reference="rwrist"><mu1>1</mu1></gazebo>
      <link name="hand"><visual><geometry><mesh filename="package://gripper/base.obj"/></geometry></visual></link>
      <joint name="j" type="fixed"><parent link="lwrist"/><child link="hand"/></joint></robot>"""
    (path := tmp_path / "r.urdf").write_text(text)

    run("validate", path, "--fix", "--guess")

    assert path.read_text() == text


def test_a_repair_reaches_a_hard_link(run, tmp_path):
    (tmp_path / "installed").hardlink_to(path := urdf(LUFF, SWAPPED).write(tmp_path))

    run("validate", path, "--fix")

    assert (tmp_path / "installed").read_text() == CRANE


def test_guesses_take_their_own_flag(run, tmp_path):
    path = tmp_path / "crane.urdf"
    path.write_text(CRANE.replace(LUFF, 'lower="-90" upper="45"').replace(JIB_INERTIA, 'ixx="1" iyy="1" izz="1"'))

    assert run("validate", path, "--guess")[0] == 2
    assert run("validate", path, "--fix", "--guess", "--strict")[0] == 0

    robot = robosim.load(path)
    assert (robot.joint("luff").lower, robot.joint("luff").upper) == pytest.approx((-np.pi / 2, np.pi / 4), rel=1e-5)
    box = np.diag([0.05**2 + 0.5**2, 0.05**2 + 0.5**2, 2 * 0.05**2]) * 2 / 12
    assert robot.link("jib").inertia == pytest.approx(box, rel=1e-5)


@pytest.mark.parametrize(
    ("encoding", "mark", "line_end"),
    [("utf-8", "\ufeff", "\r\n"), ("cp1252", "", "\r\n"), ("utf-16-le", "\ufeff", "\n"), ("utf-8", "", "\r")],
)
def test_encoding_line_ends_and_comments_are_kept(run, tmp_path, encoding, mark, line_end):
    text = mark + CRANE.replace("<link", f"<!-- é <limit {SWAPPED}/> -->\n<link", 1).replace('"30"', "'30'")
    faulty = text.replace(LUFF, SWAPPED).replace(MOUNT, MOUNT + '\n <mimic joint="left"/>')
    (path := tmp_path / "r.urdf").write_bytes(faulty.replace("\n", line_end).encode(encoding))

    run("validate", path, "--fix", "--guess")

    assert path.read_bytes() == text.replace("\n", line_end).encode(encoding)


def test_diff_shows_every_round_and_writes_nothing(run, tmp_path):
    before = (path := urdf(LUFF, 'lower="1,9" upper="-1.2"').write(tmp_path)).read_bytes()
    assert "`--fix` can repair 1." in run("validate", path)[1]

    status, output = run("validate", path, "--diff")

    changed = [line for line in output.splitlines() if line[:2] in ("- ", "+ ")]
    assert [line.split(" effort")[0] for line in changed] == [
        '-    <limit lower="1,9" upper="-1.2"',
        f"+    <limit {LUFF}",
    ]
    assert (status, path.read_bytes()) == (1, before)
    assert run("validate", FIXTURES / "crane.urdf", "--diff")[0] == 0
    status, output = run("validate", "absent.urdf", "--diff")
    assert (status, "no such file" in output) == (2, True)


def test_an_included_file_is_fixed_only_inside_what_was_named(run, tmp_path):
    for folder in ("ours", "vendor"):
        (tmp_path / folder).mkdir()
    part = tmp_path / "vendor" / "part.xacro"
    part.write_text(faulty := CRANE.replace(LUFF, 'lower="1.9" uper="-1.2"'))
    whole = '<robot name="r" xmlns:xacro="http://ros.org/wiki/xacro"><xacro:include filename="../vendor/part.xacro"/>'
    (tmp_path / "ours" / "whole.xacro").write_text(whole + "</robot>")

    run("validate", "ours/whole.xacro", "--fix")
    assert part.read_text() == faulty

    assert run("validate", ".", "--fix")[0] == 0
    assert part.read_text() == CRANE


def test_no_file_is_changed_unless_all_can_be(run, tmp_path, monkeypatch):
    def replacing_on_a_full_disk(file, **options):
        if file.endswith("second.urdf"):
            raise OSError(errno.ENOSPC, "No space left on device", file)
        return replacing(file, **options)

    monkeypatch.setattr("robosim.validation.fixing.replacing", replacing_on_a_full_disk)
    first = urdf(LUFF, SWAPPED).write(tmp_path)
    shutil.copy(first, tmp_path / "second.urdf")

    status, output = run("validate", "--fix")

    assert (status, "No space left" in output, SWAPPED in first.read_text()) == (2, True, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["crane.urdf", "second.urdf"]


@settings(max_examples=60)
@given(st.text(st.characters(min_codepoint=32, max_codepoint=0x2FFF, exclude_characters="$"), min_size=1))
def test_any_value_that_is_set_is_read_back(value):
    document = Document(
        "<?xml version='1.0' encoding='latin-1'?><robot a='>é' name='r'><link name='a'/></robot>".encode("latin-1")
    )

    edited = document.edited([document.on_line[1][0].with_value("name", f"r{value}r")])

    assert robosim.loads(edited).name == f"r{value}r"
