"""Damaged files and absurd numbers get a message that names the cause, and other files are not written over."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import robosim
from robosim.formats import input_limits
from robosim_cli.__main__ import start

STAGE = '#usda 1.0\n(metersPerUnit = 1)\ndef Sphere "a" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}\n'
SPECK = """<robot name="r"><link name="a"/><link name="b"><inertial><mass value="1e29"/></inertial>
  <collision><geometry><sphere radius="1e-100"/></geometry></collision></link>
  <joint name="j" type="continuous"><parent link="a"/><child link="b"/></joint></robot>"""
BODY = "<mujoco><worldbody><body><joint/>{}</body></worldbody></mujoco>"


def damaged(data, at, filler):
    at %= len(data)
    return data[:at] + filler + data[at + len(filler) :]


@pytest.mark.parametrize(
    ("words", "text", "cause"),
    [
        ("validate arm --trajectory a.csv", "time,elbow\n0,0\n1,1e308\n2,-1e308\n", "a.csv:3"),
        ("validate arm --trajectory a.csv", "time,elbow\n0,0\n1e-320,1\n2e-320,0\n", "the time moves on by less"),
        ("identify arm a.csv", "time,elbow,elbow.torque\n0,0,1\n1e-320,1,1\n2e-320,0,1\n", "a.csv:3"),
        ("validate arm --config a.toml", f"version = {'9' * 5000}", "not TOML"),
        ("validate arm --baseline a.json", "9" * 5000, "not JSON"),
        ("step a.xml", BODY.format('<geom size="1" contype="1e29"/>'), "32 bits"),
        ("load a.urdf --fill-inertia", SPECK, "too large or too small"),
    ],
    ids=lambda value: value[:20],
)
def test_an_absurd_number_is_refused(run, words, text, cause):
    Path(next(word for word in words.split() if word.startswith("a."))).write_text(text)

    status, output = run(*words.split())

    assert status == 2 and cause in output


def test_a_shape_that_points_all_but_straight_down_has_its_inertia():
    tilted, straight = (
        robosim.loads(BODY.format(f'<geom type="capsule" size="0.1" fromto="0 0 0 {x} 0 1"/>')) for x in (1e-160, 0)
    )

    assert tilted.links[0].inertia == pytest.approx(straight.links[0].inertia)


@settings(max_examples=150)
@given(st.sampled_from([None, *(0, 8, 12, 14)]), st.integers(0, 5000), st.binary(min_size=1, max_size=8))
def test_a_damaged_usd_file_gives_findings(tmp_path_factory, compression, at, filler):
    Sdf = pytest.importorskip("pxr.Usd") and pytest.importorskip("pxr.Sdf")  # Older ones need the first for files.
    path = tmp_path_factory.mktemp("usd") / ("a.usdc" if compression is None else "a.usdz")
    if compression is None:
        (layer := Sdf.Layer.CreateAnonymous(".usda")).ImportFromString(STAGE)
        layer.Export(str(path))
    else:
        with zipfile.ZipFile(path, "w", compression) as package:
            package.writestr(zipfile.ZipInfo("a.usda"), STAGE, compression)
    path.write_bytes(damaged(path.read_bytes(), at, filler))

    assert all(finding.file.startswith(str(path)) for finding in robosim.validate(path))


@pytest.mark.parametrize("suffix", [".usda", ".usdc"])
def test_too_many_prims_are_refused_before_any_is_visited(tmp_path, monkeypatch, suffix):
    Sdf = pytest.importorskip("pxr.Usd") and pytest.importorskip("pxr.Sdf")  # Older ones need the first for files.
    (layer := Sdf.Layer.CreateAnonymous(".usda")).ImportFromString(
        "#usda 1.0\n" + "".join(f'def "p{n}" {{}}\n' for n in range(9))
    )
    layer.Export(str(path := tmp_path / f"a{suffix}"))
    monkeypatch.setattr(input_limits, "ELEMENTS", 8)
    monkeypatch.delattr("robosim.formats.usd.layers.Layer.specs")

    assert [finding.code for finding in robosim.validate(path)] == ["XML004"]


@pytest.mark.parametrize("header", [b"{'descr': '<f8', ((", b"{'descr': [[1]], 'fortran_order': False, 'shape': ()}"])
def test_a_state_with_a_damaged_array_is_refused(tmp_path, header):
    np.save(array := io.BytesIO(), 1.0)
    with zipfile.ZipFile(tmp_path / "state", "w") as archive:
        archive.writestr("time.npy", damaged(array.getvalue(), 10, header.ljust(100)))

    with pytest.raises(robosim.RobosimError, match="damaged"):
        robosim.State.load(tmp_path / "state")


def test_a_bug_gets_one_line_and_not_the_status_of_a_faulty_file(monkeypatch, capsys):
    monkeypatch.setattr("robosim_cli.app.main", lambda: 1 / 0)
    monkeypatch.setattr("gc.set_threshold", lambda _: None)

    with pytest.raises(SystemExit, match="2"):
        start()

    assert "ZeroDivisionError" in capsys.readouterr().err


@pytest.mark.parametrize(
    "text",
    [
        '{"title": "my study", "findings": ["months of work"]}',
        '{"findings": []}',
        '{"version": 1, "findings": [], "notes": "months of work"}',
        '{"version": 2, "findings": []}',
        'my "findings"\n=======\n',
    ],
)
def test_only_a_baseline_is_replaced_by_one(run, text):
    Path("study.json").write_text(text)

    assert run("validate", "arm", "--write-baseline", "study.json")[0] == 2
    assert Path("study.json").read_text() == text


def test_a_baseline_with_a_merge_conflict_can_be_written_again(run):
    words = "validate", "arm", "--payload", "tool=50", "--write-baseline", "known.json"
    run(*words)
    first, second, third, entry, *rest = (whole := Path("known.json").read_text()).splitlines(keepends=True)
    Path("known.json").write_text(
        "".join([first, second, third, "<<<<<<< ours\n", entry, "=======\n>>>>>>> theirs\n", *rest])
    )

    assert run(*words)[0] == 0 and Path("known.json").read_text() == whole
