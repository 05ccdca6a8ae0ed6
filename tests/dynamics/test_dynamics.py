"""`Dynamics` against Pinocchio, MuJoCo and finite differences."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import mujoco
import numpy as np
import pinocchio as pin
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import robosim
from support.mechanisms import block, rig
from support.trees import random_tree

needs_armature = pytest.mark.skipif(pin.__version__.startswith("2."), reason="Pinocchio 2 has no armature")
WORLD = pin.LOCAL_WORLD_ALIGNED
POINT = np.array([0.1, -0.2, 0.3])


def agree(ours, theirs, tolerance=1e-9):
    assert_allclose(ours, theirs, rtol=0, atol=tolerance * max(1.0, np.abs(theirs).max(initial=0.0)))


def rate(dyn, function, q, v, h=1e-5):
    """Central differences, good to about h²."""
    return (function(dyn.integrate(q, v, h)) - function(dyn.integrate(q, v, -h))) / (2 * h)


@pytest.fixture(params=[0, 1, 2], scope="module")
def case(request):
    tree = random_tree(request.param)
    return tree, robosim.Dynamics(tree.robot), *tree.state(request.param)


@needs_armature
@settings(max_examples=12)
@given(
    st.integers(0, 10**6),
    st.lists(st.sampled_from(["free", "hinge", "slide", "ball", "fixed"]), min_size=1, max_size=3),
)
def test_equations_of_motion_equal_pinocchios(seed, roots):
    tree = random_tree(seed, tuple(roots))
    dyn, (q, v, a), model = robosim.Dynamics(tree.robot), tree.state(seed), tree.pinocchio
    data, p = model.createData(), tree.for_pinocchio(q)
    agree(dyn.inverse(q, v, a), pin.rnea(model, data, p, v, a))
    agree(dyn.forward(q, v, a), pin.aba(model, data, p, v, a))
    agree(np.triu(dyn.mass_matrix(q)), np.triu(pin.crba(model, data, p)))
    agree(dyn.gravity_torque(q), pin.computeGeneralizedGravity(model, data, p))
    agree(dyn.bias_torque(q, v), pin.nonLinearEffects(model, data, p, v))


def test_dynamics_and_kinematics_equal_mujocos(case):
    tree, dyn, q, v, tau = case
    model, data = tree.mujoco, mujoco.MjData(tree.mujoco)
    data.qpos, data.qvel, data.qfrc_applied = q, v, tau
    mujoco.mj_forward(model, data)
    agree(dyn.forward(q, v, tau), data.qacc)
    agree(dyn.bias_torque(q, v), data.qfrc_bias)
    agree(dyn.mass_matrix(q) @ data.qacc, tau - data.qfrc_bias)
    agree(dyn.center_of_mass(q), data.subtree_com[0])
    J, poses = np.zeros((6, model.nv)), dyn.link_poses(q)
    for name in tree.names:
        body = data.body(name)
        mujoco.mj_jacBody(model, data, J[:3], J[3:], body.id)
        agree(dyn.jacobian(q, name), J)
        agree(dyn.link_pose(q, name)[:3], np.c_[body.xmat.reshape(3, 3), body.xpos])
        assert_array_equal(poses[tree.robot.link(name).index], dyn.link_pose(q, name))


def test_frames_move_as_in_pinocchio(case):
    tree, dyn, q, v, a = case
    model, p = tree.pinocchio, tree.for_pinocchio(q)
    data = model.createData()
    for name in [*tree.names, *(f"{name}_site" for name in tree.names)]:
        frame = model.getFrameId(name)
        agree(dyn.jacobian(q, name), pin.computeFrameJacobian(model, data, p, frame, WORLD))
        pin.forwardKinematics(model, data, p, v, a)
        agree(dyn.link_pose(q, name), pin.updateFramePlacement(model, data, frame).homogeneous)
        agree(dyn.link_velocity(q, v, name), pin.getFrameVelocity(model, data, frame, WORLD).vector)
        agree(dyn.link_acceleration(q, v, a, name), pin.getFrameClassicalAcceleration(model, data, frame, WORLD).vector)


def test_terms_at_a_point_are_rates_of_its_position(case):
    tree, dyn, q, v, a = case
    for name in (tree.names[7], f"{tree.names[-1]}_site"):
        J = dyn.jacobian(q, name, POINT)
        J_dot = rate(dyn, lambda x, name=name: dyn.jacobian(x, name, POINT), q, v)
        agree(J[:3] @ v, rate(dyn, lambda x, name=name: dyn.link_pose(x, name)[:3] @ [*POINT, 1], q, v), 1e-8)
        agree(dyn.link_velocity(q, v, name, POINT), J @ v)
        agree(dyn.jacobian_dot_v(q, v, name, POINT), J_dot @ v, 1e-8)
        agree(dyn.link_acceleration(q, v, a, name, POINT), J @ a + J_dot @ v, 1e-8)


def test_centroidal_terms_equal_pinocchios():
    tree = random_tree(3, ("free", "ball"))
    dyn, (q, v, _), model = robosim.Dynamics(tree.robot), tree.state(0), tree.pinocchio
    data, p = model.createData(), tree.for_pinocchio(q)
    agree(dyn.centroidal_matrix(q), pin.computeCentroidalMap(model, data, p))
    agree(dyn.centroidal_momentum(q, v), pin.computeCentroidalMomentum(model, data, p, v).vector)
    agree(dyn.center_of_mass_jacobian(q), pin.jacobianCenterOfMass(model, data, p))


def test_centre_of_mass_jacobian_counts_fixed_links(case):
    _, dyn, q, v, _ = case
    agree(dyn.center_of_mass_jacobian(q) @ v, rate(dyn, dyn.center_of_mass, q, v), 1e-8)


def test_coriolis_matrix_gives_the_bias_and_the_rate_of_the_mass_matrix(case):
    _, dyn, q, v, _ = case
    C = dyn.coriolis_matrix(q, v)
    agree(C @ v + dyn.gravity_torque(q), dyn.bias_torque(q, v))
    agree(C + C.T, rate(dyn, dyn.mass_matrix, q, v), 1e-8)


def test_coriolis_matrix_of_hinges_equals_pinocchios():
    tree = random_tree(0, ("hinge",), only="hinge")
    (q, v, _), model = tree.state(0), tree.pinocchio
    theirs = pin.computeCoriolisMatrix(model, model.createData(), tree.for_pinocchio(q), v)
    agree(robosim.Dynamics(tree.robot).coriolis_matrix(q, v), theirs)


@needs_armature
def test_operational_space_inertia_of_a_free_link_equals_pinocchios(case):
    tree, dyn, q, _, _ = case
    model, p, name = tree.pinocchio, tree.for_pinocchio(q), tree.names[7]
    data = model.createData()
    J = pin.computeFrameJacobian(model, data, p, model.getFrameId(name), WORLD)
    M = np.triu(pin.crba(model, data, p))
    agree(dyn.operational_space_inertia(q, name), np.linalg.inv(J @ np.linalg.solve(M + np.triu(M, 1).T, J.T)))


def test_operational_space_inertia_is_zero_where_a_link_cannot_move():
    dyn = robosim.Dynamics(rig(block("a", mass=3)))
    agree(dyn.operational_space_inertia([0.2], "a"), np.diag([3.0, 0, 0, 0, 0, 0]))


def test_integrate_and_difference_equal_mujocos(case):
    tree, dyn, q, v, _ = case
    moved, other, between = q.copy(), tree.state(99)[0], np.zeros(len(v))
    mujoco.mj_integratePos(tree.mujoco, moved, v, 0.7)
    mujoco.mj_differentiatePos(tree.mujoco, between, 1.0, q, other)
    agree(dyn.integrate(q, v, 0.7), moved)
    agree(dyn.difference(q, other), between)
    agree(dyn.difference(q, dyn.integrate(q, v, 1e-9)) * 1e9, v, 1e-5)
    agree(dyn.difference(q, q), 0 * v, 1e-15)


def test_forward_undoes_inverse(case):
    _, dyn, q, v, a = case
    agree(dyn.forward(q, v, dyn.inverse(q, v, a)), a)


def test_a_quaternions_length_and_sign_do_not_matter():
    tree = random_tree(0, ("free",), links=0)
    dyn, (q, v, tau) = robosim.Dynamics(tree.robot), tree.state(0)
    agree(dyn.forward(q * [1, 1, 1, -3, -3, -3, -3], v, tau), dyn.forward(q, v, tau), 1e-13)


def test_a_thousand_kilometres_from_the_origin_no_digits_are_lost():
    near, far = random_tree(5), random_tree(5, offset=1e6)
    here, there = robosim.Dynamics(near.robot), robosim.Dynamics(far.robot)
    agree(there.forward(*far.state(0)), here.forward(*near.state(0)))
    agree(there.inverse(*far.state(0)), here.inverse(*near.state(0)))
    agree(there.jacobian(far.state(0)[0], "b23"), here.jacobian(near.state(0)[0], "b23"))


def test_gravity_may_point_anywhere():
    tree = random_tree(0)
    model, q = tree.pinocchio.copy(), tree.state(0)[0]
    model.gravity.linear = np.array([1.0, -2.0, 3.0])
    theirs = pin.computeGeneralizedGravity(model, model.createData(), tree.for_pinocchio(q))
    agree(robosim.Dynamics(tree.robot, gravity=(1, -2, 3)).gravity_torque(q), theirs)


CALLS = {
    "link_pose": lambda d, q, v, a: d.link_pose(q, "b5_site"),
    "link_poses": lambda d, q, v, a: d.link_poses(q),
    "jacobian": lambda d, q, v, a: d.jacobian(q, "b5", POINT),
    "link_velocity": lambda d, q, v, a: d.link_velocity(q, v, "b5", POINT),
    "link_acceleration": lambda d, q, v, a: d.link_acceleration(q, v, a, "b5", POINT),
    "jacobian_dot_v": lambda d, q, v, a: d.jacobian_dot_v(q, v, "b5"),
    "center_of_mass": lambda d, q, v, a: d.center_of_mass(q),
    "center_of_mass_jacobian": lambda d, q, v, a: d.center_of_mass_jacobian(q),
    "centroidal_momentum": lambda d, q, v, a: d.centroidal_momentum(q, v),
    "mass_matrix": lambda d, q, v, a: d.mass_matrix(q),
    "operational_space_inertia": lambda d, q, v, a: d.operational_space_inertia(q, "b5"),
    "gravity_torque": lambda d, q, v, a: d.gravity_torque(q),
    "bias_torque": lambda d, q, v, a: d.bias_torque(q, v),
    "coriolis_matrix": lambda d, q, v, a: d.coriolis_matrix(q, v),
    "inverse": lambda d, q, v, a: d.inverse(q, v, a),
    "forward": lambda d, q, v, a: d.forward(q, v, a),
    "constraint_jacobian": lambda d, q, v, a: d.constraint_jacobian(q),
    "constrained_forward": lambda d, q, v, a: d.constrained_forward(q, v, a),
    "constrained_inverse": lambda d, q, v, a: d.constrained_inverse(q, v, a),
    "integrate": lambda d, q, v, a: d.integrate(q, v, 0.1),
    "difference": lambda d, q, v, a: d.difference(q, d.integrate(q, v, 0.1)),
}


@pytest.mark.parametrize("method", CALLS)
def test_batches_equal_single_calls(method):
    tree, call = random_tree(0, ("free",)), CALLS[method]
    dyn, states = robosim.Dynamics(tree.robot.with_cycle("b0", "b7")), tree.state(1, 15)
    singles = np.array([call(dyn, *state) for state in zip(*states, strict=True)])
    agree(call(dyn, *states), singles, 1e-10)
    agree(call(dyn, *(x.reshape(3, 5, -1) for x in states)), singles.reshape(3, 5, *singles.shape[1:]), 1e-10)
    assert call(dyn, *(x[:0] for x in states)).shape == (0, *singles.shape[1:])
    agree(call(dyn, states[0], states[1][0], states[2][0])[0], singles[0], 1e-10)


@pytest.mark.parametrize("method", CALLS)
def test_a_robot_without_joints_has_every_term(method):
    robot = rig('<body name="b5" pos="1 2 3"><geom size="0.1"/><site name="b5_site"/></body>')
    dyn, nothing = robosim.Dynamics(robot), np.zeros((3, 0))
    single = CALLS[method](dyn, [], [], [])
    assert np.isfinite(single).all()
    assert_array_equal(CALLS[method](dyn, nothing, nothing, nothing), [single] * 3)
    agree(dyn.center_of_mass([]), [1, 2, 3])


def test_batches_do_not_depend_on_threads():
    tree = random_tree(0)
    states = [np.tile(x, (60, 1)) for x in tree.state(0, 17)]
    alone, shared = robosim.Dynamics(tree.robot, threads=1).forward(*states), robosim.Dynamics(tree.robot, threads=3)
    assert_array_equal(shared.forward(*states), alone)
    assert_array_equal(alone[:17], alone[17:34])


def test_python_threads_may_share_one_dynamics():
    tree = random_tree(0)
    dyn, batch = robosim.Dynamics(tree.robot), tree.state(0, 40)
    jobs = [*zip(*batch, strict=True), batch, batch] * 10
    with ThreadPoolExecutor(4) as pool:
        for job, result in zip(jobs, pool.map(lambda job: dyn.forward(*job), jobs), strict=True):
            assert_array_equal(result, dyn.forward(*job))


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x.tolist(),
        lambda x: x.astype(np.float32),
        lambda x: x.astype(np.int64),
        lambda x: x.astype(">f8"),
        lambda x: np.repeat(x, 2, axis=-1)[..., ::2],
        lambda x: x[..., ::-1].copy()[..., ::-1],
        np.asfortranarray,
        lambda x: np.frombuffer(b"\0" + x.tobytes(), offset=1).reshape(x.shape),
    ],
)
def test_any_array_like_gives_the_same_result(form):
    dyn = robosim.Dynamics(random_tree(0, ("hinge",), only="hinge").robot)
    batch = np.random.default_rng(0).integers(-3, 4, (3, 5, 8)).astype(float)
    for state in (batch, batch[:, 0]):
        assert_array_equal(dyn.forward(*map(form, state)), dyn.forward(*state))


def test_results_belong_to_the_caller(case):
    tree, dyn, q, _, _ = case
    first = dyn.mass_matrix(q)
    kept = first.copy()
    dyn.mass_matrix(tree.state(7)[0])[:] = 0
    assert_array_equal(first, kept)


@pytest.mark.parametrize("method", CALLS)
@pytest.mark.parametrize("count", [None, 3])
def test_bad_positions_are_refused(method, count):
    tree = random_tree(0, ("free", "hinge"))
    dyn, (q, v, a) = robosim.Dynamics(tree.robot), tree.state(0, count)
    with pytest.raises(ValueError, match=f"{tree.robot.nq} entries"):
        CALLS[method](dyn, q[..., 1:], v, a)
    with pytest.raises(ValueError, match="finite"):
        CALLS[method](dyn, np.where(np.arange(tree.robot.nq) == 0, np.nan, q), v, a)


@pytest.mark.parametrize("method", ["forward", "link_pose", "mass_matrix", "integrate"])
def test_a_zero_quaternion_is_refused_by_joint(method):
    tree = random_tree(0, ("free",))
    q, v, a = tree.state(0)
    q[3:7] = 0
    with pytest.raises(ValueError, match="quaternion of joint 'j0'"):
        CALLS[method](robosim.Dynamics(tree.robot), q, v, a)


def test_other_mistakes_are_named(case):
    tree, dyn, q, v, _ = case
    with pytest.raises(KeyError, match="b5_site"):
        dyn.jacobian(q, "b5_sight")
    with pytest.raises(ValueError, match="batch axes"):
        dyn.inverse(tree.state(0, 3)[0], tree.state(0, 4)[1], v)
    with pytest.raises(ValueError, match=r"tau\[0\] is inf"):
        dyn.forward(q, v, v + np.inf)


def test_copies_keep_their_gravity():
    tree = random_tree(0)
    dyn, state = robosim.Dynamics(tree.robot, gravity=(0, 1, 2)), tree.state(0)
    for other in (copy.deepcopy(dyn), pickle.loads(pickle.dumps(dyn))):
        assert_array_equal(other.forward(*state), dyn.forward(*state))


def test_local_quantities_are_in_the_links_axes_and_each_is_the_rate_of_the_last(case):
    tree, dyn, q, v, a = case
    name = tree.robot.links[-1].name
    R, J = dyn.link_pose(q, name)[:3, :3], dyn.jacobian(q, name, POINT, local=True)
    agree(np.kron(np.eye(2), R) @ J, dyn.jacobian(q, name, POINT))
    agree(J @ v, dyn.link_velocity(q, v, name, POINT, local=True))
    bias = dyn.jacobian_dot_v(q, v, name, POINT, local=True)
    agree(bias, rate(dyn, lambda at: dyn.jacobian(at, name, POINT, local=True) @ v, q, v), 1e-6)
    agree(dyn.link_acceleration([q, q], v, a, name, POINT, local=True)[1], J @ a + bias)
    agree(dyn.jacobian([q, q], name, POINT, local=True)[1], J)


def test_the_bias_of_the_centroidal_momentum_and_of_the_centre_of_mass_are_rates(case):
    tree, dyn, q, v, _ = case
    agree(dyn.centroidal_matrix_dot_v(q, v), rate(dyn, lambda at: dyn.centroidal_momentum(at, v), q, v), 1e-6)
    for link in (None, tree.robot.links[1].name):
        expected = rate(dyn, lambda at, link=link: dyn.center_of_mass_jacobian(at, link) @ v, q, v)
        agree(dyn.center_of_mass_jacobian_dot_v(q, v, link), expected, 1e-6)
