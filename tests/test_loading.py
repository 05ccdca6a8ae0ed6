"""The options of `load`: names, the base, and filled inertia."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import robosim
from robosim import JointType
from robosim.formats.reading import read
from robosim.model.kinematics import mass_matrix
from support.urdf_samples import INERTIAL, joint, link, pendulum, robot, shape

BOX = shape('<box size="0.1 0.2 0.3"/>', beside='<origin xyz="0 0 0.5"/>')
BOX_INERTIA = np.diag([0.13, 0.10, 0.05]) / 12
ON_WORLD = pendulum(extra=link("world", "") + joint("mount", "world", "stand", "fixed", '<origin xyz="0 0 1"/>'))
SCENE = """<mujoco><worldbody>
  <body name="table"><geom size="1"/></body>
  <body name="cube"><freejoint name="cube"/><geom size="1"/></body>
  <body name="torso" pos="0 0 2">{}<geom size="1"/><body><joint name="hip"/><geom size="1"/></body></body>
</worldbody>{}</mujoco>"""


def free_links(loaded):
    return [found.child for found in loaded.joints if found.type is JointType.FREE]


def test_a_file_in_the_way_wins_over_a_bundled_robot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert robosim.load("arm").name == robosim.load("arm.urdf").name == "arm"

    (tmp_path / "arm.urdf").write_text(pendulum())

    assert robosim.load("arm.urdf").name == "sample"


@pytest.mark.parametrize(
    ("path", "words"),
    [("carpole", "did you mean 'cartpole'"), (".", "folder"), ("<robot/>", "loads"), ("a\0b/c", "no such file")],
)
def test_what_is_no_file_is_a_finding(tmp_path, monkeypatch, path, words):
    monkeypatch.chdir(tmp_path)

    (finding,) = read(path).findings

    assert (finding.code, words in str(finding)) == ("XML001", True)


def test_the_format_is_read_from_the_content(tmp_path):
    (tmp_path / "model.urdf").write_text(SCENE.format("", ""))

    assert read(tmp_path / "model.urdf").format == "mjcf"


@pytest.mark.parametrize(
    ("text", "meant"),
    [(pendulum('<orgin xyz="0 0 1"/>', "fixed"), "origin"), (SCENE.format('<joint dampng="1"/>', ""), "damping")],
    ids=["URDF", "MJCF"],
)
def test_a_misspelt_name_is_not_lost_silently(text, meant):
    assert [finding.hint for finding in robosim.loads(text).warnings] == [f"did you mean {meant!r}?"]


def test_an_unknown_base_is_refused():
    with pytest.raises(ValueError, match="floating"):
        robosim.loads(pendulum(), base="free")


def test_a_floating_base_starts_where_it_was_mounted():
    loaded = robosim.loads(ON_WORLD, base="floating")

    assert free_links(loaded) == ["stand"]
    assert_allclose(loaded.rest_pose, (0, 0, 1, 1, 0, 0, 0, 0))


def test_a_base_that_floats_already_is_not_freed_twice():
    text = robot(link("odom", ""), link("body"), joint("drift", "odom", "body", "floating"))

    assert (robosim.loads(text, base="floating").nv, robosim.loads(text, base="fixed").nv) == (6, 0)


def test_in_a_scene_only_the_articulated_tree_changes_its_base():
    key = '<keyframe><key name="k" qpos="0 0 0 1 0 0 0  0 0 3 1 0 0 0  0.5"/></keyframe>'

    freed = robosim.loads(SCENE.format("", ""), base="floating")
    fixed = robosim.loads(SCENE.format("<freejoint/>", key), base="fixed")

    assert (free_links(freed), free_links(fixed)) == (["cube", "torso"], ["cube"])
    assert_allclose(fixed.keyframes["k"].q, (0, 0, 0, 1, 0, 0, 0, 0.5))


def test_inertia_is_kept_as_written_unless_asked():
    assert robosim.loads(pendulum(bob=BOX)).link("bob").mass == 0


@pytest.mark.parametrize(
    ("inertial", "mass", "center"),
    [
        ("", 6.0, (0, 0, 0.5)),
        ('<inertial><mass value="2"/></inertial>', 2.0, (0, 0, 0.5)),
        (INERTIAL.replace('izz="0.04"', 'izz="0.4"'), 1.5, (0.1, 0, 0.02)),
    ],
    ids=["none", "mass only", "impossible"],
)
def test_filled_inertia_is_the_shapes_and_keeps_what_was_given(inertial, mass, center):
    loaded = robosim.loads(pendulum(bob=inertial + BOX), fill_inertia=True)

    bob = loaded.link("bob")
    assert bob.mass == pytest.approx(mass)
    assert_allclose(bob.center_of_mass, center, atol=1e-15)
    assert_allclose(bob.inertia, mass * BOX_INERTIA, atol=1e-15)
    assert [finding.element for finding in loaded.warnings if finding.code == "INE001"] == ["bob"]


def test_frames_and_fixed_links_stay_massless():
    text = robot(
        link("base", BOX),
        link("gimbal", ""),
        link("arm"),
        link("tool", ""),
        joint("yaw", "base", "gimbal"),
        joint("pitch", "gimbal", "arm"),
        joint("flange", "arm", "tool", "fixed"),
    )

    loaded = robosim.loads(text, fill_inertia=True)

    assert (loaded.mass, loaded.warnings) == (1.5, ())


def test_a_moving_link_whose_mesh_is_missing_gets_a_stand_in_and_the_reason():
    loaded = robosim.loads(pendulum(bob=shape('<mesh filename="absent.stl"/>')), fill_inertia=True)

    assert mass_matrix(loaded, [0.0])[0, 0] > 0
    assert "'absent.stl' of 'bob' was not found" in loaded.warnings[0].message


def test_loading_imports_nothing_heavy():
    heavy = "llvmlite", "scipy", "trimesh", "xacro", "yaml"
    code = f"import robosim, sys; robosim.load('arm'), robosim.load('delta'); print(sys.modules.keys() & {heavy})"

    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"
