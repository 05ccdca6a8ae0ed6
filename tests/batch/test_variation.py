"""A world with a `Variation` moves as the robot that was changed in the same way."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import robosim
from robosim import Variation
from support.mechanisms import INTEGRATORS, block, rig, started, toys
from support.scenarios import scenario, tolerance

VALUES = np.linspace(0.2, 3.0, 9)
WITH_ZERO = VALUES - 0.2
SHIFTS = np.outer(VALUES, [0.02, 0.01, -0.03])


def heavier(robot, scale, names=None):
    for link in robot.links:
        if link.mass and (names is None or link.name in names):
            robot = robot.with_links(link.name, mass=link.mass * scale)
    return robot


CHANGES = {
    "all masses": (Variation(mass_scale=VALUES), lambda r, w: heavier(r, VALUES[w])),
    "one mass": (Variation(mass_scale={"rocker": VALUES}), lambda r, w: heavier(r, VALUES[w], ["rocker"])),
    "all damping": (Variation(damping=WITH_ZERO), lambda r, w: r.with_joints(damping=WITH_ZERO[w])),
    "one damping": (Variation(damping={"wheel": VALUES}), lambda r, w: r.with_joints("wheel", damping=VALUES[w])),
    "all friction": (Variation(joint_friction=WITH_ZERO), lambda r, w: r.with_joints(friction=WITH_ZERO[w])),
    "armature": (Variation(armature={"wheel": VALUES}), lambda r, w: r.with_joints("wheel", armature=VALUES[w])),
    "a centre of mass": (
        Variation(center_of_mass_shift={"rocker": SHIFTS}),
        lambda r, w: r.with_links("rocker", center_of_mass=r.link("rocker").center_of_mass + SHIFTS[w]),
    ),
    "one friction": (
        Variation(joint_friction={"crank": VALUES}),
        lambda r, w: r.with_joints("crank", friction=VALUES[w]),
    ),
}


def assert_worlds_match(robot, variation, changed, start, atol=1e-8, **options):
    q, v, tau, ctrl = start
    run = robosim.rollout(robot, q, v, 150, tau, ctrl, variation=variation, record=["energy"], **options)
    for world in (0, 4, 8):
        expected = started(changed(robot, world), *start, **options)
        expected.step(150)
        assert_allclose(np.r_[run.q[world, -1], run.v[world, -1]], np.r_[expected.q, expected.v], atol=atol)
        assert run.energy[world, -1] == pytest.approx(expected.energy())


def start_of(name):
    return [array[0] for array in scenario(name).starts(1)]


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("change", CHANGES)
def test_each_field_equals_a_changed_robot(change, integrator):
    assert_worlds_match(scenario("everything").robot, *CHANGES[change], start_of("everything"), integrator=integrator)


def test_masses_of_fixed_and_compensated_links_vary_too():
    robot = scenario("smooth").robot.with_links(gravity_compensation=0.6)
    scales = np.random.default_rng(0).uniform(0.5, 2, (9, len(robot.links)))

    def changed(robot, world):
        for link in robot.links:
            robot = heavier(robot, scales[world, link.index], [link.name])
        return robot

    assert_worlds_match(robot, Variation(mass_scale=scales), changed, start_of("smooth"))


def test_the_energy_counts_the_varied_mass_of_a_link_that_is_fixed_to_the_world():
    robot = rig('<body name="post" pos="0 0 1"><geom size="0.1" mass="1"/></body>' + block("a"))
    assert_worlds_match(robot, *CHANGES["all masses"], ([0], [1], [0], []))


def test_masses_and_friction_vary_in_contact():
    robot, v = toys().with_links(friction=0.5), np.eye(12)[0] * 2
    variation = Variation(friction_scale=VALUES, mass_scale={"ball": VALUES})
    robot = robot.attach(
        robosim.loads('<mujoco><worldbody><geom type="plane" size="0 0 1" friction="0.1"/></worldbody></mujoco>'), None
    )

    def changed(robot, world):
        robot = robot.with_links(["box", "ball"], friction=0.5 * VALUES[world])
        return heavier(robot.with_links("world", friction=0.1 * VALUES[world]), VALUES[world], ["ball"])

    assert_worlds_match(robot, variation, changed, (robot.rest_pose, v, 0 * v, []), 1e-5)


@pytest.mark.parametrize("name", ["smooth", "everything rk4", "contact"])
def test_gravity_varies(name):
    (robot, options, _), pulls, start = scenario(name), np.outer(VALUES, [1, 0.5, -4]), start_of(name)
    batch = robosim.BatchSimulation(robot, 9, variation=Variation(gravity=pulls), **options)
    batch.q, batch.v, batch.tau, batch.ctrl = start
    batch.step(100)
    for world in (0, 8):
        sim = started(robot, *start, gravity=pulls[world], **options)
        sim.step(100)
        assert_allclose(batch.q[world], sim.q, atol=tolerance(name))


def test_a_variation_can_be_replaced_and_removed_under_way():
    batch = robosim.BatchSimulation(rig(block("a")), 9)
    batch.tau = [4.0]
    for variation in (Variation(mass_scale=VALUES), None, Variation(joint_friction=VALUES), Variation(), None):
        batch.variation = variation
        batch.step(1000)
    assert_allclose(batch.v[:, 0], 4 / VALUES + 4 + (4 - VALUES) + 8)


def test_a_new_variation_wakes_sleeping_worlds():
    batch = robosim.BatchSimulation(rig(block("a")), 2, sleeping=True)
    batch.step(600)
    batch.variation = Variation(gravity=[[1, 0, 0], [2, 0, 0]])
    batch.step(1000)
    assert_allclose(batch.v[:, 0], [1, 2])


def test_a_varied_rollout_leaves_nothing_behind_for_the_next():
    robot, (q, v, _, _) = scenario("everything").robot, start_of("everything")
    before = robosim.rollout(robot, q, v, 50).q
    robosim.rollout(robot, q, v, 50, variation=Variation(mass_scale=VALUES, damping=VALUES))
    assert_array_equal(robosim.rollout(robot, q, v, 50).q, before)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"mass_scale": [1, 0]}, "greater than zero"),
        ({"damping": [1, -1]}, "damping cannot be negative"),
        ({"joint_friction": [1, np.nan]}, "finite"),
        ({"gravity": [0, 0, -9.81]}, r"gravity must have the shape \(2, 3\)"),
        ({"mass_scale": {"rocer": [1, 2]}}, "rocker"),
        ({"damping": {"cycle0": [1, 2]}}, "no velocity of its own"),
    ],
)
def test_bad_variations_are_refused(fields, words):
    with pytest.raises((ValueError, KeyError), match=words):
        robosim.BatchSimulation(scenario("everything").robot, 2, variation=Variation(**fields))


def servo(kp=40.0, kv=3.0, most=6.0):
    return rig(
        block("a"),
        f'<actuator><position name="m" joint="a" kp="{kp}" kv="{kv}" forcerange="-{most} {most}"/></actuator>',
    )


@pytest.mark.parametrize(
    ("field", "changed"),
    [
        ("kp_scale", lambda scale: servo(kp=40 * scale)),
        ("kv_scale", lambda scale: servo(kv=3 * scale)),
        ("motor_strength", lambda scale: servo(40 * scale, 3 * scale, 6 * scale)),
    ],
)
def test_drives_vary(field, changed):
    start = [0.0], [1.0], [0.0], [0.3]
    assert_worlds_match(servo(), Variation(**{field: {"m": VALUES}}), lambda _, w: changed(VALUES[w]), start)


def test_the_friction_of_one_link_varies():
    robot, scales = toys().with_links(friction=0.5), VALUES / 3
    q, v = robot.configuration({"box": (0, 0, 0.1, 1, 0, 0, 0), "ball": (9, 0, 0.05, 1, 0, 0, 0)}), np.eye(12)[0] * 2
    run = robosim.rollout(robot, q, v, 100, variation=Variation(link_friction_scale={"box": scales}), ground=True)

    assert_allclose(run.v[:, -1, 0], 2 - 0.5 * scales * 9.81 * 0.2, atol=1e-3)


@pytest.mark.parametrize("hold", [1, 3, 10])
def test_controls_arrive_late(hold):
    robot, delays = rig(block("a"), '<actuator><motor joint="a"/></actuator>'), np.array([0, 1, 4, 25])
    commands, variation = (
        np.random.default_rng(0).normal(size=(4, 30 // hold, 1)),
        Variation(action_delay=delays * 1e-3),
    )
    acting = [
        np.r_[[row[0]] * delay, row][:30] for row, delay in zip(commands.repeat(hold, 1)[..., 0], delays, strict=True)
    ]
    batch = robosim.BatchSimulation(robot, 4, variation=variation)
    for batch.ctrl in commands.swapaxes(0, 1):
        batch.step(hold)
        batch = pickle.loads(pickle.dumps(batch))
    run = robosim.rollout(robot, [0.0], None, 30, ctrl=commands, hold=hold, variation=variation)

    assert_allclose(batch.v[:, 0], np.sum(acting, axis=1) * 1e-3, atol=1e-14)
    assert_allclose(run.v[:, 1:, 0], np.cumsum(acting, axis=1) * 1e-3, atol=1e-14)


def test_worlds_that_reset_are_varied_anew():
    batch = robosim.BatchSimulation(rig(block("a")), 4, variation=Variation(mass_scale=[1, 2, 3, 4]))
    batch.reset([0, 2], variation=Variation(mass_scale=[5, 6]))
    batch.reset(3, variation=Variation(armature=[7]))
    batch.tau = [1.0]
    batch.step(1)

    assert_allclose(batch.dt / batch.v[:, 0], [5, 2, 6, 1 + 7])
    assert batch.variation.armature.tolist() == [[0], [0], [0], [7]]
