"""Each constraint part's Jacobian and curvature against finite differences of its error."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from robosim.kernels.constraints.parts.hinge_rotation import hinge_rotation_rows, right_angle_row
from robosim.kernels.constraints.parts.line import line_row
from robosim.kernels.constraints.parts.point import point_row
from robosim.kernels.constraints.parts.row import Attachment
from robosim.kernels.constraints.parts.twist import twist_row
from robosim.kernels.math.algebra import Mat3, Vec3
from robosim.kernels.math.spatial import Spatial, power


def vec(values):
    return Vec3(*np.asarray(values).tolist())


def mat(rotation):
    return Mat3(*map(vec, rotation.as_matrix().T))


def moving_frame(seed):
    """Return a function of time that gives an attachment and its orientation. Exact at t = 0."""
    rng = np.random.default_rng(seed)
    start, (origin, place, speed, push, spin, whirl) = Rotation.random(random_state=rng), rng.normal(size=(6, 3))
    arm = place - origin
    velocity = Spatial(vec(spin), vec(speed - np.cross(spin, arm)))
    acceleration = Spatial(vec(whirl), vec(push - np.cross(whirl, arm) - np.cross(spin, speed)))

    def at(t):
        attachment = Attachment(vec(origin), vec(arm + speed * t + push * t * t / 2), velocity, acceleration)
        return attachment, Rotation.from_rotvec(spin * t + whirl * t * t / 2) * start

    return at


def twist(first, R_W1, second, angle):
    return twist_row(first, second, mat(R_W1), mat(R_W1 * Rotation.from_euler("z", angle)))


ROWS = {
    "point": lambda one, R_W1, two, R_W2: point_row(one, two, Vec3(0.6, 0.0, 0.8)),
    "line": lambda one, R_W1, two, R_W2: line_row(one, two, mat(R_W1).x),
    "right angle": lambda one, R_W1, two, R_W2: right_angle_row(one, two, mat(R_W1).z, mat(R_W2).x),
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("part", ROWS)
def test_rows_give_the_rates_of_their_error(part, seed):
    one, two, h = moving_frame(seed), moving_frame(seed + 100), 1e-4
    before, row, after = (ROWS[part](*one(t), *two(t)) for t in (-h, 0.0, h))
    rate = power(one(0)[0].velocity, row.on_first) + power(two(0)[0].velocity, row.on_second)
    assert rate == pytest.approx((after.error - before.error) / (2 * h), abs=1e-6)
    assert row.curvature == pytest.approx((after.error - 2 * row.error + before.error) / h**2, abs=1e-5)


@pytest.mark.parametrize("angle", [-3.1, -1.0, 0.0, 2.0, 3.1])
def test_twist_measures_the_angle_about_a_shared_axis_and_its_rates(angle):
    (first, R_W1), speed, push = moving_frame(0)(0.0), 0.7, -1.3
    axis, spin = R_W1.apply([0, 0, 1]), np.array(list(first.velocity.angular))
    velocity = first.velocity + Spatial(vec(axis * speed), vec([0.0] * 3))
    acceleration = first.acceleration + Spatial(vec(axis * push + np.cross(spin, axis) * speed), vec([0.0] * 3))
    row = twist(first, R_W1, Attachment(first.origin, first.point, velocity, acceleration), angle)
    rate = power(first.velocity, row.on_first) + power(velocity, row.on_second)
    assert (row.error, rate, row.curvature) == pytest.approx((angle, speed, push), abs=1e-12)


@pytest.mark.parametrize("angle", [0.0, 0.3, 1.0, np.pi / 2, 2.5, np.pi])
def test_hinge_rows_vanish_only_for_parallel_axes(angle):
    first, R_W1 = moving_frame(0)(0.0)
    rows = hinge_rotation_rows(first, first, mat(R_W1).z, mat(R_W1 * Rotation.from_euler("x", angle)).z)
    assert np.hypot(rows[0].error, rows[1].error) == pytest.approx(np.sin(min(angle, np.pi / 3)), abs=1e-12)
