"""Fits to logs without efforts. The logs come from closed forms, and from an integrator of the tests' own."""

import numpy as np
import pytest

import robosim
from support.logs import SERVO, SERVO_VALUES, write_servo_log

G, TIME = 9.81, np.arange(0, 0.5, 0.01)
BODY = '<mujoco><worldbody>{}<body name="body"><freejoint name="free"/><geom {}/></body></worldbody></mujoco>'
PUCK = 'type="box" size="0.1 0.1 0.02"'


def poses(path, positions, time=TIME):
    """A camera's log, whose quaternions change their sign."""
    turns = np.outer((-1.0) ** np.arange(len(time)), (1, 0, 0, 0))
    header = ",".join(["time", *(f"free.{part}" for part in ("x", "y", "z", "qw", "qx", "qy", "qz"))])
    np.savetxt(path, np.c_[time, positions, turns], "%.5f", ",", header=header, comments="")
    return path


def slides(folder, friction):
    for index, speed in enumerate(np.linspace(0.8, 1.6, 5)):
        sliding = np.minimum(TIME, speed / (friction * G))
        way = speed * sliding - friction * G * sliding**2 / 2
        yield poses(folder / f"{index}.csv", np.c_[way * np.cos(index), way * np.sin(index), 0.02 + 0 * way])


def test_a_servo_is_fitted_from_commands_and_angles(tmp_path):
    shares = []
    fit = robosim.identify(robosim.loads(SERVO), write_servo_log(tmp_path / "a.csv"), progress=shares.append)
    assert fit.method == "simulation" and not fit.warnings and shares == sorted(shares) and shares[-1] == 1
    for name, value in SERVO_VALUES.items():
        found = fit.parameters[name]
        assert found.is_identified and abs(found.value - value) < 3 * found.uncertainty + 0.02 * value < value / 2
    assert fit.predictions["hinge"].error_after < 0.005 < 0.1 < fit.predictions["hinge"].error_before
    assert fit.robot.actuator("servo").delay == fit.parameters["servo.delay"].value

    variation = fit.variation(500, seed=0, widen=2)
    gains = variation.kp_scale["servo"] * fit.parameters["servo.kp"].value
    assert gains.std() == pytest.approx(2 * fit.parameters["servo.kp"].uncertainty, rel=0.2)
    assert np.corrcoef(gains, variation.armature["hinge"])[0, 1] > 0.5  # The log shows mostly their ratio.
    ends = robosim.rollout(fit.robot, [0.0], None, 50, ctrl=[1.0], variation=variation).q[:, -1, 0]
    assert 0 < ends.std() < 0.05 * ends.mean()


def test_without_a_torque_nothing_sets_the_scale_of_masses_and_gains(tmp_path):
    fit = robosim.identify(robosim.loads(SERVO), write_servo_log(tmp_path / "a.csv"), [*SERVO_VALUES, "mass"])
    assert [name for name, one in fit.parameters.items() if one.is_identified] == ["servo.delay"]
    assert fit.robot.actuator("servo").gain[0] / fit.robot.mass == pytest.approx(3 / 0.4, rel=0.05)


def test_friction_is_fitted_to_poses_also_on_a_rougher_floor(tmp_path):
    puck = robosim.loads(BODY.format('<geom type="plane" size="1 1 1"/>', PUCK))
    fit = robosim.identify(puck, list(slides(tmp_path, 0.3)), ["contact_friction", "mass"])
    assert fit.parameters["body.contact_friction"].value == pytest.approx(0.3, rel=0.02)
    assert fit.parameters["body.mass"].is_kept and fit.robot.mass == puck.mass and "priority" in fit.warnings[0]
    run = robosim.rollout(fit.robot, [0, 0, 0.02, 1, 0, 0, 0], [2, 0, 0, 0, 0, 0], 500)
    assert run.q[0, -1, 0] == pytest.approx(2**2 / (2 * 0.3 * G), rel=0.03)


def test_restitution_is_fitted_to_bounces(tmp_path):
    logs = []
    for index, fall in enumerate(np.linspace(0.22, 0.3, 5)):
        since = TIME - fall
        heights = np.where(since < 0, G / 2 * (fall**2 - TIME**2), 0.7 * G * fall * since - G / 2 * since**2)
        logs.append(poses(tmp_path / f"{index}.csv", np.outer(heights + 0.05, (0, 0, 1))))
    fit = robosim.identify(robosim.loads(BODY.format("", 'size="0.05"')), logs, ground=True)
    assert fit.parameters["body.restitution"].value == pytest.approx(0.7, abs=0.02)
    assert fit.parameters["body.contact_friction"].is_kept
    with pytest.warns(UserWarning, match="cannot differ in 'body.restitution'"):
        fit.variation(2)


def test_a_contacts_stiffness_and_damping_are_fitted_to_its_ringing(tmp_path):
    rate, decay, time = np.sqrt(2000 - 3**2), 3.0, np.arange(0, 1.5, 0.005)  # Of 1 kg, 2000 N/m and 6 N s/m.
    heights = 0.05 - G / 2000 + 0.004 * np.exp(-decay * time) * np.cos(rate * time)
    log = poses(tmp_path / "a.csv", np.outer(heights, (0, 0, 1)), time)
    ball = robosim.loads(BODY.format("", 'size="0.05" mass="1"'))
    fit = robosim.identify(ball, log, ["contact_stiffness", "contact_damping"], ground=True, dt=1e-3)
    assert [one.value for one in fit.parameters.values()] == pytest.approx([2000, 6], rel=0.25)
    assert fit.parameters["body.contact_stiffness"].value == pytest.approx(2000, rel=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "nothing to fit.*--ground"),
        ({"fit": "body.friction"}, "fit 'body.contact_friction'"),
        ({"fit": "offset"}, "needs a log of torques"),
        ({"fit": "kp"}, "no commands"),
        ({"fit": "contact_damping", "ground": True}, "nothing to damp"),
        ({"horizon": 0.01}, "too short"),
        ({"horizon": -1}, "positive"),
    ],
)
def test_what_cannot_be_fitted_says_why(options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        robosim.identify(robosim.loads(BODY.format("", PUCK)), list(slides(tmp_path, 0.3)), **options)
