"""Nothing passive gains energy: not at a hard stop, not where a light link whips, and not in contact."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import robosim
from robosim import objects
from support.contact_scenes import FLOOR, free, simulate
from support.drawn_robots import words

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def drawn_scene(random):
    """Chains of light and heavy links, on ropes, end stops or nothing, some pinned into loops, over some ground."""
    bodies = loops = ropes = ""
    for chain in range(random.integers(1, 3)):
        count, height, hold = random.integers(2, 6), 1.2 + 0.6 * chain, random.choice(["rope", "stop", "loop", "none"])
        for link in range(count):
            mass = 10 ** (random.uniform(-1.7, -0.5) if link < count - 1 else random.uniform(0, 1))
            kind, reach = random.choice(["hinge", "hinge", "ball"]), random.uniform(0.3, 2.5)
            limit = f'range="{-reach * (kind == "hinge")} {reach}"' * int(random.integers(2))
            joint = f'<joint type="{kind}" axis="{words(random.normal(size=3))}" {limit}/>'
            if link == 0:
                joint = '<joint type="slide" range="-0.6 0.1"/>' + joint if hold == "stop" else "<freejoint/>"
            place = random.normal(size=3) * 0.06 if link else (0.8 * chain, 0, height)
            shape = random.choice(["box", "capsule", "cylinder", "ellipsoid", "sphere"])
            size, center = 0.05 * mass ** (1 / 3) * random.uniform(0.6, 1, 3), random.normal(size=3) * 0.04
            geom = f'<geom type="{shape}" size="{words(size)}" pos="{words(center)}" mass="{mass}" conaffinity="0"/>'
            bodies += f'<body name="b{chain}{link}" pos="{words(place)}">{joint}{geom}<site name="s{chain}{link}"/>'
        bodies += "</body>" * count
        if hold == "loop" and count > 2:
            loops += f'<connect body1="b{chain}{count - 1}" body2="b{chain}0" anchor="0.05 0 0"/>'
        if hold == "rope":
            ropes += f'<spatial range="0 {3.6 - height}"><site site="top"/><site site="s{chain}0"/></spatial>'
    world = f'<worldbody><site name="top" pos="0 0 3"/>{bodies}</worldbody>'
    rest = f"<equality>{loops}</equality><tendon>{ropes}</tendon>"
    robot = robosim.loads(f'<mujoco><compiler angle="radian"/>{world}{rest}</mujoco>')
    if is_rough := random.random() < 0.3:
        robot = robot.attach(objects.terrain(random.uniform(0, 0.05, (12, 12)), (6, 6)), None)
    return robosim.Simulation(robot, ground=not is_rough, dt=random.choice([0.001, 0.002, 0.004]))


@settings(max_examples=80)
@given(st.integers(0, 10**6))
def test_a_passive_scene_never_has_more_energy_than_at_its_start(seed):
    energy = drawn_scene(np.random.default_rng(seed)).run(1.5, record=["energy"]).energy
    assert energy.max() < 1.02 * energy[0]  # The ground is at zero, so this is a share of the fall.


@pytest.mark.parametrize("mass", [0.1, 0.02])
def test_a_load_on_a_light_hook_does_not_rise_when_its_rope_snaps_taut(mass):
    load = '<body name="load" pos=".06 0 0"><joint axis="0 1 0"/><geom size=".06" pos=".04 0 .05" mass="5"/></body>'
    hook = f'<body pos="0 0 2"><freejoint/><geom size=".02" mass="{mass}"/><site name="eye"/>{load}</body>'
    rope = '<tendon><spatial range="0 1.5"><site site="beam"/><site site="eye"/></spatial></tendon>'
    robot = robosim.loads(f'<mujoco><worldbody><site name="beam" pos="0 0 3"/>{hook}</worldbody>{rope}</mujoco>')
    run, batch = (
        robosim.Simulation(robot, 0.002).run(2.0),
        robosim.rollout(robot, [robot.rest_pose] * 2, None, 1000, dt=0.002),
    )

    for q in (run.q, batch.q[1]):
        height = robosim.Dynamics(robot).center_of_mass(q)[:, 2]
        assert height.max() < height[0] + 0.005


@pytest.mark.parametrize("floor", [FLOOR, '<geom type="box" size="9 9 1" pos="0 0 -1"/>'])
def test_an_egg_that_rolls_without_slipping_keeps_its_energy(floor):
    sim = simulate(floor + free("egg", (0, 0, 0.03), 'type="ellipsoid" size="0.05 0.04 0.03"'), dt=0.002)
    rest = sim.energy()
    sim.v[[0, 4, 5]] = 0.15, 5.0, 2.0
    energy = sim.run(5.0, record=["energy"]).energy - rest

    assert energy[-1] == pytest.approx(energy[0], rel=0.05)


@pytest.mark.parametrize("tilt", [1e-3, 1e-2])
def test_a_can_that_swings_in_a_pinch_does_not_prise_the_jaws_open(tilt):
    jaws = "".join(
        f'<body pos="{-0.036 * side} 0 0"><joint name="jaw{side}" type="slide" axis="{side} 0 0" damping="40"/>'
        '<geom type="box" size=".006 .01 .02" mass=".04"/></body>'
        for side in (1, -1)
    )
    can = (
        f'<body pos="0 0 -.03" euler="0 {np.degrees(tilt)} 0"><freejoint/><geom type="cylinder" size=".03 .06"/></body>'
    )
    mirror = '<equality><joint joint1="jaw1" joint2="jaw-1"/></equality>'
    sim = robosim.Simulation(robosim.loads(f"<mujoco><worldbody>{jaws}{can}</worldbody>{mirror}</mujoco>"))
    sim.q[:2], sim.tau[:2] = -0.03 * tilt, 150.0
    sim.step(200)
    sim.v[3], sim.v[5] = 0.42, 14.0
    before = sim.energy() - sim.tau @ np.r_[sim.q[:2], np.zeros(6)]
    sim.step(3000)
    assert sim.energy() - sim.tau @ np.r_[sim.q[:2], np.zeros(6)] < before + 0.01
