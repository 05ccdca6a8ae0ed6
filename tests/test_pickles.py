"""What a release pickled still opens, and a robot pickles as plain data."""

import pickle
import pickletools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh

import robosim
from robosim import objects
from robosim.model.core import description_of

SAMPLES = Path(__file__).parent / "samples"


def stored(name):
    if name.startswith("release"):
        pytest.importorskip("numpy._core", reason="NumPy 1.26.0 cannot open what NumPy 2 pickled")
    return pickle.loads((SAMPLES / f"{name}.pickle").read_bytes())


@pytest.mark.filterwarnings("ignore:.*overlap")
@pytest.mark.parametrize("name", ["release_f32e02b", "release_1e29835", "robot_v1"])
def test_a_robot_keeps_its_values_and_gains_the_newer_fields(name):
    robot = stored(name)["robot"]
    (wedge,), cover = robot.link("upper").collisions, robot.link("upper").visuals[-1]

    assert (robot.joint("shoulder").damping, robot.joint("shoulder").jerk_limit) == (0.5, np.inf)
    assert (wedge.surface.friction[0], wedge.surface.margin, wedge.mesh.vertices().max()) == (0.4, 0, 0.1)
    assert (cover.mesh.reference, cover.mesh.keeps_parts, cover.mesh.locator.packages) == ("cover.stl", False, {})
    assert (robot.tendons[0].stiffness, robot.couplings[0].coefficients, robot.actuators[0].gain[0]) == (2, (0, 2), 30)
    assert robosim.diff(robot, pickle.loads(pickle.dumps(robot)), select="all,keyframe").is_same
    sim = robosim.Simulation(robot, ground=True)
    sim.reset("home")
    sim.step(40)
    assert sim.q[:2] == pytest.approx(stored("robot_v1")["q"], abs=1e-3)


def test_the_first_release_opens_before_robosim_is_imported():
    stored("release_f32e02b")
    code = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb'))['robot'].nv)"

    assert subprocess.check_output([sys.executable, "-c", code, SAMPLES / "release_f32e02b.pickle"]).strip() == b"8"


def test_a_simulation_goes_on_from_its_state():
    release = stored("release_1e29835")
    resumed = robosim.Simulation(release["robot"], ground=True)
    resumed.restore_state(release["state"])
    resumed.step(20)

    assert resumed.q == pytest.approx(release["later"], abs=1e-4)
    assert "Dof.trend" in release["state"]._solver


def test_a_keyframe_and_a_trajectory_keep_their_values():
    release = stored("release_1e29835")
    run = release["trajectory"]

    assert release["keyframe"].q[:2].tolist() == [0.1, 0.2]
    assert (len(run), run.joints, run.contacts[-1][0].links) == (5, ("shoulder", "elbow", "toy"), ("world", "toy"))


def test_a_robot_names_no_class_but_its_own_and_keeps_what_it_shares(tmp_path):
    trimesh.creation.box().export(tmp_path / "box.stl")
    scene = robosim.load("delta").attach(objects.mesh(tmp_path / "box.stl", mass=1), None)
    data = pickle.dumps(scene.attach(objects.terrain(np.eye(2), 1), None), protocol=2)
    box = pickle.loads(data).link("mesh")

    assert [name for op, name, _ in pickletools.genops(data) if op.name == "GLOBAL" and "robosim" in name] == [
        "robosim.robot Robot"
    ]
    assert b"numpy" not in data
    assert box.visuals[0].mesh is box.collisions[0].mesh
    assert (box.collision_mesh.volume, box.inertia.flags.writeable) == (pytest.approx(1), False)


def test_a_field_that_was_not_stored_takes_its_default_and_an_unknown_one_is_refused():
    plain = robosim.load("arm").with_joints(armature=1).__getstate__()
    joint, robot = plain["description"]["joints"][1], robosim.Robot.__new__(robosim.Robot)
    del joint["armature"]
    robot.__setstate__(plain)

    assert [joint.armature for joint in description_of(robot).joints[1:3]] == [0, 1]
    joint["backlash"] = 0.1
    with pytest.raises(robosim.RobosimError, match=r"later robosim.*backlash"):
        robot.__setstate__(plain)
    with pytest.raises(robosim.RobosimError, match="update robosim"):
        robot.__setstate__(plain | {"version": 2})
