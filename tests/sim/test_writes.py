"""A write either acts or raises."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import robosim

BALL = '<mujoco><worldbody><body name="b"><freejoint name="j"/><geom size=".1"/></body></worldbody></mujoco>'


def holders():
    robot = robosim.loads(BALL)
    sim = robosim.Simulation(robot)
    variation = robosim.Variation(mass_scale={"b": [1.0, 2.0]}, gravity=np.zeros((2, 3)))
    return {
        "sim": sim,
        "body": sim.body("b"),
        "joint": sim.joint("j"),
        "dynamics": sim.dynamics,
        "batch": robosim.BatchSimulation(robot, 2, variation=variation),
        "part": robosim.constraints.PointConstraintPart(),
    }


@pytest.mark.parametrize("name", ["sim", "body", "joint", "dynamics", "batch", "part"])
def test_every_array_attribute_is_live_or_read_only(name):
    holder = holders()[name]
    arrays = {key: getattr(holder, key, None) for key in dir(holder) if key[0] != "_"}
    arrays = {key: array for key, array in arrays.items() if isinstance(array, np.ndarray) and array.size}
    assert arrays
    for key, array in arrays.items():
        if array.flags.writeable:
            array.flat[0] = 7
            assert getattr(holder, key).flat[0] == 7, key


@pytest.mark.parametrize("name", ["sim", "body", "joint", "dynamics", "batch", "part"])
@pytest.mark.parametrize("key", ["qvel", "ground", "dt", "gravity", "robot", "threads", "dynamics", "step", "colour"])
def test_unknown_attributes_and_fixed_options_refuse_assignment(name, key):
    with pytest.raises(AttributeError, match=key):
        setattr(holders()[name], key, 1)


@pytest.mark.parametrize(("kind", "more"), [(robosim.Simulation, ()), (robosim.BatchSimulation, (2,))])
def test_a_subclass_keeps_attributes_of_its_own(kind, more):
    mine = type("Mine", (kind,), {})(robosim.loads(BALL), *more)
    mine.score = 3
    assert mine.score == 3


def test_augmented_assignment_acts_and_that_of_an_entry_raises():
    sim, body, joint, *_ = holders().values()
    body.linear_velocity += (1, 2, 3)
    joint.velocity *= 2
    with pytest.raises(ValueError, match="read-only"):
        body.linear_velocity[0] += 1
    with pytest.raises(ValueError, match="read-only"):
        body.linear_velocity[:2] *= 0
    assert_allclose(sim.v[:3], (2, 4, 6))


def test_what_is_made_of_a_read_only_copy_is_ordinary():
    pose = holders()["body"].pose
    mine = same = pose.copy()
    mine *= 2
    assert same[0, 0] == 2 and type(pose @ pose) is np.ndarray and type(pose.sum()) is np.float64
    assert type(pickle.loads(pickle.dumps(pose))) is np.ndarray and repr(pose).startswith("array(")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda things: pickle.loads(pickle.dumps(things))])
def test_copied_handles_act_on_the_copied_simulation(duplicate):
    first = holders()
    second = duplicate(first)
    second["joint"].position = (1, 2, 3, 1, 0, 0, 0)
    second["body"].linear_velocity = (4, 0, 0)
    assert_allclose([*second["sim"].q[:3], second["sim"].v[0]], (1, 2, 3, 4))
    assert not first["sim"].q[:3].any() and not first["sim"].v.any()


def test_a_handle_refuses_a_zero_quaternion():
    with pytest.raises(ValueError, match="quaternion of joint 'j'"):
        holders()["joint"].position = np.zeros(7)


@pytest.mark.parametrize(
    "values", [np.full(6, np.nan), np.r_[np.inf, -np.inf, 0, 0, 0, 0], np.ones(1), np.ones((1, 6))]
)
def test_a_bad_array_changes_nothing(values):
    sim = holders()["sim"]
    with pytest.raises(ValueError, match="tau"):
        sim.tau = values
    assert not sim.tau.any()


@pytest.mark.parametrize("duplicate", [lambda batch: batch, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_the_variation_of_a_batch_is_read_only(duplicate):
    variation = duplicate(holders()["batch"]).variation
    for array in (variation.gravity, variation.mass_scale["b"]):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 3
    with pytest.raises(TypeError):
        variation.mass_scale["b"] = [3, 3]


def test_a_variation_is_read_when_it_is_assigned():
    gravity, batch = np.zeros((2, 3)), holders()["batch"]
    batch.variation = variation = robosim.Variation(gravity=gravity)
    gravity[1, 0] = 5
    assert not copy.deepcopy(batch).variation.gravity.any()
    batch.variation = variation
    batch.step()
    assert_allclose(batch.v[:, 0], (0, 5 * batch.dt))
    with pytest.raises(TypeError, match="Variation"):
        batch.variation = {"gravity": gravity}


@pytest.mark.parametrize("name", ["friction_scale", "joint_friction"])
def test_a_variation_that_cannot_act_says_so(name):
    variation = robosim.Variation(**{name: [1, 2]})
    with pytest.warns(UserWarning, match=f"{name} changes nothing"):
        robosim.BatchSimulation(robosim.load("cartpole"), 2, variation=variation, disable=["friction", "contacts"])


def test_a_batch_owns_its_memory_wherever_it_was_unpickled():
    batch, buffers = robosim.BatchSimulation(robosim.loads(BALL), 20, ground=True), []
    batch.step(5)
    data = pickle.dumps(batch, 5, buffer_callback=buffers.append)
    constant = [bytes(buffer.raw()) for buffer in buffers]
    before = [bytearray(content) for content in constant]
    copies = [pickle.loads(data, buffers=constant), copy.copy(batch)]
    for each in (*copies, batch):
        each.step(5)
    assert constant == before
    for each in copies:
        each.q[0] = batch.q[0]
        assert_array_equal(each.q, batch.q)
        assert_array_equal(each.times, 10 * batch.dt)


def test_the_arrays_of_a_batch_cannot_be_pulled_from_under_it():
    batch = robosim.BatchSimulation(robosim.loads(BALL), 1000)
    with pytest.raises(ValueError, match="does not own"):
        batch.q.resize(1, refcheck=False)
    batch.v.shape = (1, 6000)
    batch.step()
    assert_allclose(batch.v[0, 2::6], -9.81 * batch.dt)
