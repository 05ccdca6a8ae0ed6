"""A world with a `Variation` moves as the robot that was changed in the same way."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import robosim
from robosim import Variation
from support.mechanisms import INTEGRATORS, block, rig, started, toys
from support.scenarios import scenario

VALUES = np.linspace(0.2, 3.0, 9)
WITH_ZERO = VALUES - 0.2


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
    "one friction": (
        Variation(joint_friction={"crank": VALUES}),
        lambda r, w: r.with_joints("crank", friction=VALUES[w]),
    ),
}


def assert_worlds_match(robot, variation, changed, start, **options):
    q, v, tau, ctrl = start
    run = robosim.rollout(robot, q, v, 150, tau, ctrl, variation=variation, record=["energy"], **options)
    for world in (0, 4, 8):
        expected = started(changed(robot, world), *start, **options)
        expected.step(150)
        assert_allclose(np.r_[run.q[world, -1], run.v[world, -1]], np.r_[expected.q, expected.v], atol=1e-8)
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

    assert_worlds_match(robot, variation, changed, (robot.rest_pose, v, 0 * v, []))


@pytest.mark.parametrize("name", ["smooth", "everything rk4", "contact"])
def test_gravity_varies(name):
    (robot, options, _), pulls, start = scenario(name), np.outer(VALUES, [1, 0.5, -4]), start_of(name)
    batch = robosim.BatchSimulation(robot, 9, variation=Variation(gravity=pulls), **options)
    batch.q, batch.v, batch.tau, batch.ctrl = start
    batch.step(100)
    for world in (0, 8):
        sim = started(robot, *start, gravity=pulls[world], **options)
        sim.step(100)
        assert_allclose(batch.q[world], sim.q, atol=1e-9)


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
