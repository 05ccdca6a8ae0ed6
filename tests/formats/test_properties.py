"""Whatever is done to a file, the result is a usable robot or a `DescriptionError`."""

import copy
from importlib.resources import files

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

import robosim
from robosim.model.kinematics import link_poses
from support.urdf_samples import EVERYTHING

MJCF = """<mujoco><compiler angle="radian"/><option timestep="0.01"><flag limit="disable"/></option>
<default><joint damping="1"/><default class="rod"><geom type="capsule" size=".1"/><position kp="2"/></default></default>
<asset><mesh name="wedge" vertex="0 0 0 1 0 0 0 1 0 0 0 1"/><material name="red" rgba="1 0 0 1"/></asset>
<worldbody><site name="post"/>
  <body name="a" euler="1 2 3"><joint name="hinge" range="-1 1" springdamper="1 1"/><site name="tip"/>
    <geom name="rod" class="rod" fromto="0 0 0 1 0 0" material="red"/>
    <frame zaxis="1 1 0"><body name="b"><joint name="slide" type="slide"/><joint name="ball" type="ball"/>
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><geom name="box" type="box" size="1 2 3"/></body></frame>
  </body>
  <replicate count="2" offset="1 0 0"><body name="c"><freejoint/><geom size="1"/></body></replicate>
  <body name="d"><geom type="mesh" mesh="wedge"/><attach body="b" prefix="copy_"/></body>
</worldbody>
<contact><pair geom1="rod" geom2="box"/><exclude body1="a" body2="b"/></contact>
<tendon><fixed name="t"><joint joint="hinge" coef="1"/></fixed></tendon>
<equality><weld body1="b"/><connect site1="post" site2="tip"/><joint joint1="hinge" joint2="slide"/></equality>
<actuator><position class="rod" joint="hinge" dampratio="1" inheritrange="1"/><motor tendon="t"/></actuator>
<keyframe><key name="home" qpos=".1 .2" ctrl="1 2"/></keyframe></mujoco>"""
SEEDS = [EVERYTHING, MJCF, (files("robosim_robots") / "arm.urdf").read_text(encoding="utf-8")]
VALUES = ["", " ", "0", "-1", "nan", "1e29", "1e-300", "0 0 0", "0 0 0 0", "1,5", "world", "true", "free", "floating"]
NUMBER = st.integers(0, 10_000)


def assert_robot_or_refusal(text, **options):
    try:
        robot = robosim.loads(text, **options)
    except robosim.DescriptionError as error:
        assert all(finding.line and finding.hint for finding in error.findings)
        return
    assert len(robot.joints) == len(robot.links) + len(robot.shape.cycles)
    for q in (robot.configuration(), *(key.q for key in robot.keyframes.values())):
        assert np.isfinite(link_poses(robot, q)).all()


def mutate(root, action, first, second, third):
    elements = list(root.iter(etree.Element))
    target, other = elements[first % len(elements)], elements[second % len(elements)]
    names, values = target.keys() or ["name"], VALUES + other.values() * 5
    if action == "set":
        target.set(names[third % len(names)], values[third // 7 % len(values)])
    elif action == "unset":
        target.attrib.pop(names[third % len(names)], None)
    elif action == "remove" and target is not root:
        target.getparent().remove(target)
    elif action == "copy":
        target.append(copy.deepcopy(other))
    elif action == "retag":
        target.tag = other.tag


def test_the_seeds_are_robots():
    assert all(robosim.loads(seed).nv for seed in SEEDS)


@settings(max_examples=300)
@given(
    st.sampled_from(SEEDS),
    st.lists(
        st.tuples(st.sampled_from(["set", "set", "unset", "remove", "copy", "retag"]), NUMBER, NUMBER, NUMBER),
        min_size=1,
        max_size=3,
    ),
    st.sampled_from([None, "fixed", "floating"]),
    st.booleans(),
)
def test_mutated_elements(seed, mutations, base, fill_inertia):
    root = etree.fromstring(seed.encode())
    for mutation in mutations:
        mutate(root, *mutation)

    assert_robot_or_refusal(etree.tostring(root), base=base, fill_inertia=fill_inertia)


@settings(max_examples=300)
@given(
    st.sampled_from(SEEDS),
    NUMBER,
    st.integers(0, 30),
    st.binary(max_size=3)
    | st.sampled_from([b"<", b">", b"&", b'"', b"<!--", b"<![CDATA[", b"<?", b"<!DOCTYPE", b"x:"]),
)
def test_mutated_bytes(seed, position, removed, inserted):
    data = seed.encode()
    position %= len(data)

    assert_robot_or_refusal(data[:position] + inserted + data[position + removed :])
