"""The public constraint parts, against momentum, energy and the joints that they make."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

import robosim
from robosim.constraints import HingeRotationConstraintPart, PointConstraintPart
from support.mechanisms import NO_GRAVITY, block, four_bar, mjcf, mujoco_after, rig, started
from support.trees import random_tree

AXIS = np.array([0.36, 0.48, 0.8])


@pytest.fixture(params=[(0, "b0", "b1"), (7, "b6", "b13")], ids=["lone bodies", "links of two trees"])
def pair(request):
    links, *names = request.param
    tree = random_tree(0, ("free", "free"), links=links, armature=False)
    sim = started(tree.robot, *tree.state(0)[:2], gravity=NO_GRAVITY)
    return sim, *map(sim.body, names)


def hinge(one, two, other_axis=AXIS):
    part = HingeRotationConstraintPart()
    part.calculate_constraint_properties(one, AXIS, two, other_axis)
    return part


def point(one, two, gap=0.0):
    part, middle = PointConstraintPart(), (one.center_of_mass + two.center_of_mass) / 2 + [0.1, 0, 0]
    part.calculate_constraint_properties(one, middle - one.center_of_mass, two, middle + gap - two.center_of_mass)
    return part


def test_the_hinge_part_leaves_only_spin_about_the_axis(pair):
    _, one, two = pair
    assert hinge(one, two).solve_velocity_constraint(one, two)
    assert_allclose(np.cross(two.angular_velocity - one.angular_velocity, AXIS), 0, atol=1e-12)


def test_the_point_part_gives_both_points_one_velocity(pair):
    _, one, two = pair
    middle = (one.center_of_mass + two.center_of_mass) / 2 + [0.1, 0, 0]
    assert point(one, two).solve_velocity_constraint(one, two)
    assert_allclose(*(b.linear_velocity + np.cross(b.angular_velocity, middle - b.center_of_mass) for b in (one, two)))


@pytest.mark.parametrize("make", [hinge, point])
def test_a_solve_is_a_plastic_collision(pair, make):
    """Momentum stays, and by Carnot's theorem the energy lost is that of the change of velocity."""
    sim, one, two = pair
    v, energy = sim.v.copy(), sim.energy()
    make(one, two).solve_velocity_constraint(one, two)
    assert_allclose(sim.dynamics.centroidal_momentum(sim.q, sim.v - v), 0, atol=1e-11)
    assert energy - sim.energy() == pytest.approx((sim.v - v) @ sim.dynamics.mass_matrix(sim.q) @ (sim.v - v) / 2)


@pytest.mark.parametrize("make", [hinge, point])
def test_a_restored_impulse_warm_starts_another_part(pair, make):
    sim, one, two = pair
    before, first, second = sim.v.copy(), make(one, two), make(one, two)
    first.solve_velocity_constraint(one, two)
    after, sim.v = sim.v.copy(), before
    second.restore_state(first.save_state())
    second.warm_start(one, two, 0.25)
    assert_allclose(sim.v, before + 0.25 * (after - before), atol=1e-12)
    second.solve_velocity_constraint(one, two)
    assert_allclose(second.total_lambda, first.total_lambda)


@pytest.mark.parametrize("degrees", [5, 60, 90, 135, 180])
def test_axes_are_pulled_together_from_any_angle(pair, degrees):
    sim, one, two = pair
    other = Rotation.from_rotvec(np.radians(degrees) * np.array([0.8, -0.6, 0])).apply(AXIS)
    local, v = [AXIS @ one.pose[:3, :3], other @ two.pose[:3, :3]], sim.v.copy()
    for _ in range(40):
        part, axes = HingeRotationConstraintPart(), [b.pose[:3, :3] @ a for b, a in zip((one, two), local, strict=True)]
        part.calculate_constraint_properties(one, axes[0], two, axes[1])
        part.solve_position_constraint(one, two, 0.7)
    assert_allclose(*axes, atol=1e-10)
    assert_array_equal(sim.v, v)


def test_baumgarte_is_the_share_of_the_gap_that_is_closed():
    sim = robosim.Simulation(random_tree(0, ("free", "free"), links=0, armature=False).robot)
    one, two, part = sim.body("b0"), sim.body("b1"), PointConstraintPart()
    gap = np.array([1e-6, -2e-6, 0])
    sim.q[7:10] += one.center_of_mass + gap - two.center_of_mass
    part.calculate_constraint_properties(one, (0, 0, 0), two, (0, 0, 0))
    assert part.solve_position_constraint(one, two, 0.2)
    assert_allclose(two.center_of_mass - one.center_of_mass, 0.8 * gap, atol=1e-12)


def test_a_pendulum_made_of_both_parts_swings_as_a_hinge():
    inertial, post = '<inertial pos="0.3 0 0.1" mass="1" diaginertia="0.02 0.03 0.04"/>', '<body name="post"/>'
    sim = robosim.Simulation(rig(f'{post}<body name="bob"><freejoint/>{inertial}</body>'), 2e-3)
    one, two, parts = sim.body("post"), sim.body("bob"), (PointConstraintPart(), HingeRotationConstraintPart())
    for _ in range(60):
        parts[0].calculate_constraint_properties(one, (0, 0, 0), two, sim.q[:3] - two.center_of_mass)
        parts[1].calculate_constraint_properties(one, AXIS, two, two.pose[:3, :3] @ AXIS)
        for part in parts:
            part.warm_start(one, two, 1.0)
        for part in parts * 4:
            part.solve_velocity_constraint(one, two)
        for part in parts:
            part.solve_position_constraint(one, two, 1.0)
        sim.step()
    angle = mujoco_after(mjcf(f'<body><joint axis="0.36 0.48 0.8"/>{inertial}</body>'), 0.12, 1e-3).qpos[0]
    assert_allclose(two.pose[:3, :3], Rotation.from_rotvec(angle * AXIS).as_matrix(), atol=0.05 * abs(angle))


@pytest.mark.parametrize("make", [hinge, point])
def test_a_singular_part_is_inactive_and_does_nothing(make):
    sim = started(rig(block("a", kind="hinge") + block("b")), v=[1, 2])
    one, two = sim.body("a"), sim.body("b")
    part = make(one, two)
    part.warm_start(one, two, 1.0)
    assert not (
        part.is_active or part.solve_velocity_constraint(one, two) or part.solve_position_constraint(one, two, 1)
    )
    assert_array_equal(sim.v, [1, 2])


def test_a_part_keeps_the_robots_own_loops_closed():
    robot = four_bar(base="<freejoint/>").attach(random_tree(0, ("free",), links=0).robot, None)
    sim = robosim.Simulation(robot)
    one, two = sim.body("coupler"), sim.body("b0")
    two.linear_velocity = (1, 2, 3)
    point(one, two).solve_velocity_constraint(one, two)
    assert_allclose(sim.dynamics.constraint_jacobian(sim.q) @ sim.v, 0, atol=1e-10)


def test_deactivate_forgets_the_impulse(pair):
    _, one, two = pair
    part = hinge(one, two)
    part.solve_velocity_constraint(one, two)
    assert part.is_active and part.total_lambda.all()
    part.deactivate()
    assert not part.is_active
    assert_array_equal(part.total_lambda, [0, 0])


def test_mistakes_are_named(pair):
    sim, one, two = pair
    with pytest.raises(ValueError, match="axis2 must not be zero"):
        hinge(one, two, (0, 0, 0))
    with pytest.raises(ValueError, match="different simulations"):
        hinge(one, robosim.Simulation(sim.robot).body("b1"))
    with pytest.raises(ValueError, match="not the bodies"):
        hinge(one, two).solve_velocity_constraint(two, one)
