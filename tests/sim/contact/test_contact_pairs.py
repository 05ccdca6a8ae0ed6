"""Which shapes may touch, and whose friction counts."""

import subprocess
import sys

import mujoco
import numpy as np
import pytest

import robosim
from support.contact_scenes import FLOOR, G, free, shape, simulate, touching

INERTIAL = '<inertial><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>'


def random_clump(rng):
    """Return an MJCF tree of balls that all overlap, with random masks, welds, exclusions and pairs."""

    def geom(name):
        masks = f'contype="{rng.integers(4)}" conaffinity="{rng.integers(4)}"'
        return f'<geom name="{name}" size="0.1" pos="{" ".join(map(str, rng.uniform(-0.02, 0.02, 3)))}" {masks}/>'

    parents = [rng.integers(-1, k) for k in range(7)]

    def bodies(parent):
        return "".join(
            f'<body name="b{k}">{"<joint/>" * (k == 0 or rng.random() < 0.7)}{geom(f"b{k}")}{bodies(k)}</body>'
            for k in range(7)
            if parents[k] == parent
        )

    a, b, c = rng.permutation(np.arange(1, 7))[:3]
    contact = f'<contact><exclude body1="b{a}" body2="b{b}"/><pair geom1="b0" geom2="world"/>'
    contact += f'<exclude body1="world" body2="b{c}"/></contact>'
    flag = f'<option><flag filterparent="{rng.choice(["enable", "disable"])}"/></option>'
    return f"<mujoco>{flag}<worldbody>{geom('world')}{bodies(-1)}</worldbody>{contact}</mujoco>"


@pytest.mark.parametrize("seed", range(30))
def test_the_pairs_that_touch_are_mujocos(seed):
    text = random_clump(np.random.default_rng(seed))
    model = mujoco.MjModel.from_xml_string(text)
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    expected = {frozenset(model.geom(index).name for index in contact.geom) for contact in data.contact}

    assert set(map(frozenset, touching(robosim.Simulation(robosim.loads(text))))) == expected


def felt_friction(sim):
    """Return the coefficient by which a sliding box slows down."""
    sim.v[0] = 3.0
    sim.step(100)
    return (3.0 - sim.v[0]) / (0.1 * G)


@pytest.mark.parametrize(
    ("floor", "box", "extra", "expected"),
    [
        ('friction="0.2"', 'friction="0.7"', "", 0.7),
        ('friction="0.7"', 'friction="0.2"', "", 0.7),
        ('friction="0.2" priority="1"', 'friction="0.7"', "", 0.2),
        ('friction="0.7" priority="-1"', 'friction="0.2"', "", 0.2),
        ('condim="1"', 'condim="1"', "", 0.0),
        ('condim="1"', "", "", 0.5),
        ('condim="1" priority="2"', "", "", 0.0),
        (
            'contype="0" conaffinity="0"',
            "",
            '<contact><pair geom1="a" geom2="floor" friction="0.1 0.1"/></contact>',
            0.1,
        ),
        ("", "", '<contact><pair geom1="floor" geom2="a" friction="0.1 0.1"/></contact>', 0.1),
        ('friction="0.7"', "", '<contact><pair geom1="floor" geom2="a"/></contact>', 1.0),
    ],
)
def test_friction_is_mixed_as_the_file_says(floor, box, extra, expected):
    bodies = f'<geom name="floor" type="plane" size="1 1 1" {floor}/>' + free(
        "a", (0, 0, 0.05), f"{shape('box')} {box}"
    )
    sim = simulate(bodies, extra)  # As in MuJoCo, a pair has a friction of its own, by default 1.

    assert felt_friction(sim) == pytest.approx(expected, abs=1e-4)
    assert sim.q[2] == pytest.approx(0.05, abs=1e-5)


def test_the_ground_leaves_friction_to_the_link_and_takes_gazebos():
    box = '<collision><geometry><box size="0.2 0.2 0.1"/></geometry></collision>'
    gazebo = '<gazebo reference="a"><mu1>0.2</mu1><mu2>0.2</mu2></gazebo>'
    robot = robosim.loads(f'<robot name="r"><link name="a">{INERTIAL}{box}</link>{gazebo}</robot>', base="floating")
    sim = robosim.Simulation(robot, ground=True)
    sim.place_on_ground(0.0)

    assert felt_friction(sim) == pytest.approx(0.2, abs=1e-4)


@pytest.mark.parametrize(
    ("attributes", "options", "lands"),
    [
        ("", {"ground": True}, True),
        ("", {}, False),
        ("", {"ground": True, "disable": ["contacts"]}, False),
        ("", {"ground": True, "self_collision": False}, True),
        ('contype="4" conaffinity="0"', {"ground": True}, True),
        ('contype="0" conaffinity="0"', {"ground": True}, False),
    ],
)
def test_what_the_ground_catches(attributes, options, lands):
    sim = simulate(free("a", (0, 0, 0.1), f"{shape('box')} {attributes}"), **options)
    sim.step(300)

    assert (sim.q[2] > 0) == lands


def test_a_ground_on_top_of_the_files_own_floor_does_no_harm():
    sim = simulate(FLOOR + free("a", (0, 0, 0.05)), ground=True)

    assert felt_friction(sim) == pytest.approx(0.5, abs=1e-4)


def folding_chain():
    """A post, a short hub, and an arm that overlaps the post at rest. The tip hits the post when the wrist folds."""

    def link(name, radius, x):
        ball = f'<collision><origin xyz="{x} 0 0"/><geometry><sphere radius="{radius}"/></geometry></collision>'
        return f'<link name="{name}">{INERTIAL}{ball}</link>'

    def joint(name, parent, child, x):
        ends = f'<parent link="{parent}"/><child link="{child}"/>'
        return f'<joint name="{name}" type="continuous">{ends}<origin xyz="{x} 0 0"/><axis xyz="0 0 1"/></joint>'

    links = link("post", 0.1, 0) + link("hub", 0.02, 0) + link("arm", 0.1, 0) + link("tip", 0.05, 0.4)
    joints = joint("turn", "post", "hub", 0.05) + joint("swing", "hub", "arm", 0.1) + joint("fold", "arm", "tip", 0.25)
    return robosim.loads(f'<robot name="chain">{links}{joints}</robot>').with_locked_joints("turn")


@pytest.mark.parametrize("self_collision", [None, False, True])
def test_a_urdf_collides_with_itself_unless_that_is_switched_off(self_collision):
    sim = robosim.Simulation(folding_chain(), self_collision=self_collision)
    sim.joint("fold").velocity = 3.0
    run = sim.run(2.0, record=["contacts"])

    assert {contact.links for frame in run.contacts for contact in frame} == (
        set() if self_collision is False else {("post", "tip")}
    )


@pytest.mark.parametrize("self_collision", [None, True])
def test_links_that_overlap_at_rest_do_not_lock_their_joints(self_collision):
    ball = '<collision><geometry><sphere radius="0.1"/></geometry></collision>'
    text = "".join(f'<link name="l{k}">{INERTIAL}{ball}</link>' for k in range(4)) + "".join(
        f'<joint name="j{k}" type="continuous"><parent link="l{k}"/><child link="l{k + 1}"/>'
        '<origin xyz="0.05 0 0"/><axis xyz="0 0 1"/></joint>'
        for k in range(3)
    )
    robot = robosim.loads(f'<robot name="clump">{text}</robot>')
    sim, twin = (robosim.Simulation(robot, self_collision=choice) for choice in (self_collision, False))
    sim.v = twin.v = (1.0, -2.0, 3.0)
    sim.step(500)
    twin.step(500)

    assert sim.q == pytest.approx(twin.q, abs=1e-12)
    assert [pair[:2] for pair in sim.dynamics.overlaps(robot.rest_pose)] == [("l0", "l2"), ("l0", "l3"), ("l1", "l3")]
    assert not sim.dynamics.collides(robot.rest_pose)


def test_two_copies_of_one_urdf_collide_with_each_other():
    box = '<collision><geometry><box size="0.2 0.2 0.1"/></geometry></collision>'
    brick = robosim.loads(f'<robot name="r"><link name="a">{INERTIAL}{box}</link></robot>', base="floating")
    sim = robosim.Simulation(brick.attach(brick, None, (0, 0, 0.05), prefix="top_"), ground=True)
    sim.step(300)

    assert touching(sim) == {("world", "a"), ("a", "top_a")}
    assert sim.q[[2, 9]] == pytest.approx([0.05, 0.15], abs=1e-4)


NO_PAIRS = """
import gc, robosim
from robosim.kernels.language.loading import _Instance
for name in ("arm", "quadruped"):
    sim = robosim.Simulation(robosim.load(name), self_collision=False)
    assert not any(sim.run(0.01, record=["contacts"]).contacts)
print(*(stage.name for stage in gc.get_objects() if type(stage) is _Instance and stage.cell))
"""


def test_a_robot_with_no_pairs_never_loads_the_contact_stages():
    loaded = subprocess.run([sys.executable, "-c", NO_PAIRS], capture_output=True, text=True, check=True).stdout

    assert "robosim.kernels.stepping.step" in loaded and "kernels.contact" not in loaded
