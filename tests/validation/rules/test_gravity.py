"""Holding efforts against MuJoCo, and the search for the worst pose against a closed form."""

import re

import mujoco
import numpy as np
import pytest

import robosim
from robosim.validation.rules.statics import Statics
from support.faults import FIXTURES, mjcf, urdf

G = 9.81
# The crane's jib level: each mass times its distance from the luffing joint.
LEVEL_JIB = G * (2 * 0.25 + (0.4 + 2 * 0.05) * 0.5)


def random_tree(rng):
    def numbers(count):
        return " ".join(map(str, rng.uniform(-0.5, 0.5, count)))

    def body(depth):
        kind = rng.choice(["hinge", "slide"])
        joint = f'<joint type="{kind}" axis="{numbers(3)}" pos="{numbers(3)}" ref="{numbers(1)}"/>'
        children = "".join(body(depth - 1) for _ in range(rng.integers(1, 3))) if depth else ""
        geom = f'<geom size="0.1" pos="{numbers(3)}" mass="{rng.uniform(0.1, 3)}"/>'
        return f'<body pos="{numbers(3)}" quat="{numbers(4)}">{joint * (rng.random() < 0.8)}{geom}{children}</body>'

    settings = f'<compiler angle="radian"/><option gravity="{numbers(2)} -9"/>'
    return f"<mujoco>{settings}<worldbody>{body(3)}</worldbody></mujoco>"


@pytest.mark.parametrize("seed", range(6))
def test_holding_efforts_are_mujocos_and_within_their_bounds(seed):
    rng = np.random.default_rng(seed)
    text = random_tree(rng).replace('type="slide"', 'type="slide" range="-1 1"')
    model, robot = mujoco.MjModel.from_xml_string(text), robosim.loads(text)
    data, statics = mujoco.MjData(model), Statics(robot, {})
    moving = [joint.index for joint in robot.joints if joint.nv]
    pose = np.zeros((1, len(robot.links)))
    data.qpos[:] = pose[0, moving] = rng.uniform(-1, 1, model.nq)
    mujoco.mj_forward(model, data)

    efforts = statics.efforts(pose)[0, moving]

    assert efforts == pytest.approx(data.qfrc_bias, abs=1e-9)
    assert (np.abs(efforts) <= statics.effort_bounds()[moving] + 1e-9).all()


def needed(finding):
    return float(re.search(r"needs (\S+)", finding.message)[1])


def test_the_worst_pose_is_the_level_jib_and_takes_the_effort_given(tmp_path):
    path = urdf('effort="30"', 'effort="7"').write(tmp_path)

    (finding,) = robosim.validate(path)

    pose = {name: float(value) for name, value in re.findall(r"(\w+)=([-\d.]*\d)", finding.message)}
    assert pose == pytest.approx({"luff": np.pi / 2}, abs=0.03)
    assert needed(finding) == pytest.approx(LEVEL_JIB, rel=1e-3)


def test_a_narrow_range_keeps_a_weak_joint_out_of_trouble(tmp_path):
    change = urdf('lower="-1.2" upper="1.9" effort="30"', 'lower="-0.5" upper="0.5" effort="3.6"')

    assert LEVEL_JIB * np.sin(0.5) < 3.6
    assert robosim.validate(change.write(tmp_path)) == []


def test_a_payload_acts_at_its_links_origin():
    (finding,) = robosim.validate(FIXTURES / "crane.urdf", payloads={"hook": 4})

    assert finding.element == "luff"
    assert needed(finding) == pytest.approx(LEVEL_JIB + G * 4 * 0.6, rel=1e-3)


def test_a_mimic_passes_its_load_to_its_leader():
    findings = robosim.validate(FIXTURES / "crane.urdf", payloads={"right_jaw": 3})

    (finding,) = (finding for finding in findings if finding.element != "luff")
    assert (finding.element, needed(finding)) == ("left", pytest.approx(3 * G, rel=2e-3))


def test_gravity_compensation_takes_the_weight(tmp_path):
    path = mjcf('gear="20"', 'gear="2"').write(tmp_path)
    path.write_text(path.read_text().replace('<body name="ram"', '<body gravcomp="1" name="ram"'))

    assert robosim.validate(path) == []


def test_a_payload_on_a_misspelt_link_is_reported():
    (finding,) = robosim.validate(FIXTURES / "crane.urdf", payloads={"hok": 1})

    assert (finding.code, finding.hint) == ("CFG003", "did you mean 'hook'?")
