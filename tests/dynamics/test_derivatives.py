import numpy as np
import pytest

import robosim
from support.mechanisms import chain
from support.trees import random_tree


def state_of(dynamics, *batch):
    shift, v, a = np.random.default_rng(0).uniform(-1, 1, (3, *batch, dynamics.robot.nv))
    return dynamics.integrate(dynamics.robot.rest_pose, shift), v, a


@pytest.fixture(scope="module", params=[("free", "hinge", "fixed"), ("slide",)], ids="-".join)
def dynamics(request):
    return robosim.Dynamics(random_tree(1, request.param).robot)


@pytest.mark.parametrize("name", ["inverse", "forward"])
def test_derivatives_are_the_limits_of_differences_for_every_kind_of_joint(dynamics, name):
    (q, v, third), probes, function = state_of(dynamics), 1e-6 * np.eye(dynamics.robot.nv), getattr(dynamics, name)
    differences = (
        function(dynamics.integrate(q, probes), v, third) - function(dynamics.integrate(q, -probes), v, third),
        function(q, v + probes, third) - function(q, v - probes, third),
        function(q, v, third + probes) - function(q, v, third - probes),
    )
    for found, difference in zip(getattr(dynamics, f"{name}_derivatives")(q, v, third), differences, strict=True):
        np.testing.assert_allclose(found, difference.T / 2e-6, atol=1e-7 * np.abs(found).max())


def test_a_batch_has_the_derivatives_of_its_states(dynamics):
    q, v, tau = state_of(dynamics, 2, 5)
    one = dynamics.forward_derivatives(q[1, 3], v[1, 3], tau[1, 3])
    np.testing.assert_allclose(np.array(dynamics.forward_derivatives(q, v, tau))[:, 1, 3], one, rtol=1e-9, atol=1e-9)
    with pytest.raises(ValueError, match="tau must have"):
        dynamics.forward_derivatives(q, v, tau[..., 1:])


def test_the_regressor_times_the_parameters_is_inverse_dynamics(dynamics):
    (q, v, a), robot = state_of(dynamics, 3), dynamics.robot
    armature = [joint.armature for joint in robot.joints for _ in range(joint.nv)]
    found = dynamics.regressor(q, v, a) @ robot.inertial_parameters.ravel() + armature * a
    np.testing.assert_allclose(found, dynamics.inverse(q, v, a), atol=1e-10)


def test_inverse_overcomes_losses_springs_and_outside_wrenches_on_request():
    dynamics = robosim.Dynamics(
        robosim.loads(chain(['damping="2" frictionloss="0.5" stiffness="3" springref="1"', ""]))
    )
    q, v, a = np.zeros((2, 2)), np.array([[0.4, 1.0], [-0.1, 0.0]]), np.ones(2)

    def added(**options):
        return dynamics.inverse(q, v, a, **options) - dynamics.inverse(q, v, a)

    np.testing.assert_allclose(added(damping=True), [[0.8, 0], [-0.2, 0]])
    np.testing.assert_allclose(added(friction=True), [[0.5, 0], [-0.5, 0]])
    np.testing.assert_allclose(added(springs=True), [[-3, 0], [-3, 0]])
    # A weight of 10 N hangs on the second joint, 0.3 m out, and a torque of 1 N m turns its link.
    np.testing.assert_allclose(added(wrenches={"b": (0, 0, -10, 0, 1, 0)}), [[-4, -1], [-4, -1]])
