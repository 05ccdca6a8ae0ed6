"""The formulas that kernels are made of, called as plain Python."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import robosim
from robosim.kernels.language import atan2, clamp, sin_cos
from robosim.kernels.math.algebra import Quaternion, Vec3, perpendicular, rotation_between, rotation_matrix, turned_by
from support.mechanisms import block, rig

TURNS = st.tuples(*[st.floats(-1.8, 1.8)] * 3)
START = Rotation.from_rotvec([0.3, -1.1, 2.0])


def quaternion(rotation, sign=1.0):
    *vector, w = (sign * rotation.as_quat()).tolist()
    return Quaternion(w, Vec3(*vector))


@given(st.floats(-1e6, 1e6))
def test_sine_and_cosine_are_good_to_a_few_roundings(angle):
    assert sin_cos(angle) == pytest.approx((math.sin(angle), math.cos(angle)), abs=1e-15)


@given(st.floats(-1e100, 1e100), st.floats(-1e100, 1e100))
def test_the_arctangent_is_good_to_a_few_roundings(y, x):
    assert atan2(y, x) == pytest.approx(math.atan2(y + 0.0, x + 0.0), rel=1e-15, abs=1e-300)


def test_compiled_sine_and_cosine_hold_over_many_turns():
    angles = np.r_[np.arange(-40, 41) * np.pi / 4, np.random.default_rng(0).uniform(-1e6, 1e6, 200), 1e-300]
    poses = robosim.Dynamics(rig(block("a", kind="hinge"))).link_pose(angles[:, None], "a")
    assert_allclose(poses[:, 1:3, 1], np.c_[np.cos(angles), np.sin(angles)], rtol=0, atol=2e-15)


def test_clamp_does_not_hide_a_nan():
    assert [clamp(x, -1.0, 2.0) for x in (-3.0, 0.5, 7.0)] == [-1.0, 0.5, 2.0]
    assert math.isnan(clamp(math.nan, -1.0, 2.0))


@given(TURNS)
def test_quaternions_turn_in_their_own_frame(turn):
    turned = turned_by(quaternion(START), Vec3(*turn))
    columns = [list(column) for column in rotation_matrix(turned)]
    assert_allclose(np.transpose(columns), (START * Rotation.from_rotvec(turn)).as_matrix(), atol=1e-14)


@given(TURNS, st.sampled_from([1.0, -1.0]))
def test_rotation_between_takes_the_short_way(turn, sign):
    end = quaternion(START * Rotation.from_rotvec(turn), sign)
    assert_allclose(list(rotation_between(quaternion(START), end)), turn, atol=1e-14)


@pytest.mark.parametrize("axis", [*np.eye(3), *-np.eye(3), *Rotation.random(5, random_state=0).apply([1, 0, 0])])
def test_perpendicular_is_a_unit_normal(axis):
    normal = np.array(list(perpendicular(Vec3(*axis.tolist()))))
    assert (normal @ axis, normal @ normal) == pytest.approx((0, 1), abs=1e-14)
