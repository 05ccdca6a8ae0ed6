import numpy as np
import pytest

import robosim
from robosim.identification import exciting_motion
from support.logs import arm, efforts, noisy_log, waves, write_csv
from support.mechanisms import chain, four_bar


def can_exist(link):
    low, middle, high = np.linalg.eigvalsh(link.inertia)
    return link.mass >= 0 and low >= 0 and low + middle >= high


def test_a_worn_arm_is_fitted_from_noisy_uneven_samples_with_a_gap(tmp_path):
    worn = arm().with_joints(damping=0.7, friction=1.2, armature=0.1).with_links("forearm", mass=3.0)
    names, *columns = noisy_log(worn)
    fit = robosim.identify(
        arm(), write_csv(tmp_path / "a.csv", names, *(np.delete(x, range(900, 1000), 0) for x in columns))
    )
    other = waves(np.linspace(0, 9, 200), worn.nv, seed=5)
    assert np.std(efforts(fit.robot, *other) - efforts(worn, *other)) < 0.03
    assert all(map(can_exist, fit.robot.links)) and not fit.warnings
    for name in names:
        friction = fit.parameters[f"{name}.friction"]
        assert friction.is_identified and abs(friction.value - 1.2) < 5 * friction.uncertainty < 0.2
        assert fit.predictions[name].error_after < fit.predictions[name].error_before / 10
    turntable = arm().joint(names[0]).child  # It turns about the vertical, so nothing shows its mass.
    assert fit.parameters[f"{turntable}.mass"].is_kept
    assert fit.robot.link(turntable).mass == arm().link(turntable).mass
    assert fit.is_left_out.mean() == pytest.approx(0.2, abs=0.01)


def test_a_payload_on_a_massless_frame_is_weighed_and_nothing_else_changes(tmp_path):
    loaded = arm().with_links("tool", mass=0.8, center_of_mass=(0.01, 0, 0.05), inertia=(1e-3,) * 3)
    fit = robosim.identify(arm(), write_csv(tmp_path / "a.csv", *noisy_log(loaded)), "inertia", "tool")
    assert fit.parameters["tool.mass"].is_identified
    assert fit.robot.mass - arm().mass == pytest.approx(0.8, rel=0.01)
    assert fit.robot.link("tool").center_of_mass == pytest.approx((0.01, 0, 0.05), abs=2e-3)


def test_a_joint_that_only_trembles_keeps_its_values(tmp_path):
    log = noisy_log(arm().with_joints(damping=0.7), moving=slice(1))
    fit = robosim.identify(arm(), write_csv(tmp_path / "a.csv", *log))
    assert fit.parameters["elbow.damping"].is_kept and fit.parameters["elbow.friction"].is_kept
    assert fit.robot.joint("shoulder_pan").damping == pytest.approx(0.7, rel=0.05)
    assert "hardly move" in fit.warnings[0]


def test_efforts_that_no_body_could_need_still_give_bodies_that_exist(tmp_path):
    names, time, q, tau = noisy_log(arm(), 6.0)
    fit = robosim.identify(arm(), write_csv(tmp_path / "a.csv", names, time, q, tau * [-1, 1, -1, 1, -1, 1]))
    assert all(map(can_exist, fit.robot.links))
    assert min(min(joint.damping, joint.friction, joint.armature) for joint in fit.robot.joints) >= 0
    assert fit.warnings[-1].startswith("the fit explains little")


@pytest.mark.parametrize("kind", ["loop", "mimic"])
def test_a_linkage_is_fitted_from_its_motor_alone(kind, tmp_path):
    mimic = '<equality><joint joint1="b" joint2="a" polycoef="0 -2 0.3 0 0"/></equality>'
    robot, motor, link = (
        (four_bar(), "crank", "rocker") if kind == "loop" else (robosim.loads(chain(["", ""], mimic)), "a", "b")
    )
    true = robot.with_links(link, mass=1.5).with_joints(motor, damping=0.4)
    sim = robosim.Simulation(true)
    target = robosim.control.ComputedTorque(true, lambda t: {motor: 0.6 * (np.cos(3 * t) - np.cos(t))})
    run = sim.run(5.0, target, control_rate=200, record=["torque"])
    log = write_csv(tmp_path / "a.csv", [motor], run.time, run[motor], run.effort(motor))
    for fit in (robosim.identify(robot, log), robosim.identify(robot, [run, run])):
        assert fit.robot.joint(motor).damping == pytest.approx(0.4, rel=0.03)
        assert fit.predictions[motor].error_after < fit.predictions[motor].error_before / 30


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t, q, tau: (t[:300], q[:300], tau[:300]), "too short"),
        (lambda t, q, tau: (t[:1], q[:1], tau[:1]), "too short"),
        (lambda t, q, tau: (t, q / 1000, tau), "too still"),
        (lambda t, q, tau: (t, np.degrees(q), tau), "degrees"),
        (lambda t, q, tau: (1000 * t, q, tau), r"time \[ms\]"),
        (lambda t, q, tau: (t, q, 1000 * tau), "must be in N m"),
        (lambda t, q, tau: (t, q, tau / 9), "may be currents"),
        (lambda t, q, tau: (t, q, -tau), "of the other sign"),
        (lambda t, q, tau: (t, q, 0 * tau), "all efforts are zero"),
        (lambda t, q, tau: (t, q), "no torques"),
    ],
)
def test_a_log_that_cannot_serve_says_why(spoil, message, tmp_path):
    names, *columns = noisy_log(arm(), 4.0)
    with pytest.raises(ValueError, match=rf"a\.csv.*{message}"):
        robosim.identify(arm(), write_csv(tmp_path / "a.csv", names, *spoil(*columns)))


def test_a_coupled_wrist_and_offsets_are_pointed_out_and_then_fitted(tmp_path):
    time, names = np.arange(0, 12, 0.01), [joint.name for joint in arm().joints if joint.nv]
    q, v, a = waves(time, 6)
    motor, offsets = np.array([0, 0, 0, 0, 1, 1]), np.array([0.8, -1.5, 0, 0, 0.3, 0])
    tau = efforts(arm().with_joints(friction=0.5), q, v, a) + np.random.default_rng(0).normal(offsets, 0.05, q.shape)
    log = write_csv(tmp_path / "a.csv", names, time, q, tau + np.outer(0.6 * v @ motor + np.sign(v @ motor), motor))
    plain, whole = robosim.identify(arm(), log), robosim.identify(arm(), log, "all")
    assert "'shoulder_pan'" in plain.warnings[0] and "1 × 'wrist_pitch' + 'wrist_turn'" in plain.warnings[1]
    (tendon,) = whole.robot.tendons
    assert (tendon.damping, tendon.friction, *tendon.coefficients) == pytest.approx((0.6, 1, 1, 1), rel=0.05)
    assert whole.parameters["shoulder_pan.offset"].value == pytest.approx(0.8, rel=0.05)
    assert whole.predictions["wrist_pitch"].error_after < plain.predictions["wrist_pitch"].error_after / 10


def test_stray_samples_and_a_knock_are_left_out_with_a_word(tmp_path):
    names, time, q, tau = noisy_log(arm().with_joints(friction=1.2), 8.0)
    q[500, 2], tau[700, 0], tau[1000:1030, 1] = 3276.7, -999.0, 15.0
    fit = robosim.identify(arm(), write_csv(tmp_path / "a.csv", names, time, q, tau), ["friction", "damping"])
    assert [joint.friction for joint in fit.robot.joints if joint.nv] == pytest.approx([1.2] * 6, rel=0.05)
    assert "2 stray samples" in fit.warnings[0] and "row 502" in fit.warnings[0] and "not used" in fit.warnings[1]


def test_currents_and_torques_without_gravity_count_once_that_is_stated(tmp_path):
    names, time, q, tau = noisy_log(arm().with_joints(friction=1.2), 6.0)
    currents = write_csv(tmp_path / "a.csv", names, time, q, tau / 9)
    currents.write_text(currents.read_text().replace(".torque", ".current [A]"))
    weightless = write_csv(tmp_path / "b.csv", names, time, q, tau - robosim.Dynamics(arm()).gravity_torque(q))
    for log, cause, stated in (
        (currents, "only the currents", {"effort_scale": dict.fromkeys(names, 9)}),
        (weightless, "gravity_compensated", {"gravity_compensated": True}),
    ):
        with pytest.raises(ValueError, match=cause):
            robosim.identify(arm(), log)
        fit = robosim.identify(arm(), log, "elbow.friction", **stated)
        assert list(fit.parameters) == ["elbow.friction"]
        assert fit.robot.joint("elbow").friction == pytest.approx(1.2, rel=0.05)


def test_a_single_mass_is_fitted_and_drawn_with_its_uncertainty(tmp_path):
    log = write_csv(tmp_path / "a.csv", *noisy_log(arm().with_links("forearm", mass=3.0), 6.0))
    fit = robosim.identify(arm(), log, ["forearm.mass", "forearm.center_z"])
    mass, forearm = fit.parameters["forearm.mass"], fit.robot.link("forearm")
    assert mass.is_identified and forearm.mass == pytest.approx(3.0, rel=0.01)
    assert forearm.inertia == pytest.approx(arm().link("forearm").inertia * forearm.mass / mass.before)
    drawn = fit.variation(2000, seed=1).mass_scale["forearm"] * forearm.mass
    assert drawn.std() == pytest.approx(mass.uncertainty, rel=0.2)


def test_the_exciting_motion_keeps_to_the_limits_and_shows_more_than_a_plain_sweep():
    motion, time = exciting_motion(arm(), 5.0), np.linspace(0, 5, 501)
    q, v, a = motion(time)
    assert np.abs(np.r_[q[[0, -1]] - arm().rest_pose, v[[0, -1]], a[[0, -1]]]).max() < 1e-9
    np.testing.assert_allclose(np.gradient(q, time, axis=0), v, atol=0.01)
    assert not robosim.check_motion(arm(), robosim.Trajectory(time, q, v))

    def information(*states):
        strengths = np.linalg.svd(np.vstack(robosim.Dynamics(arm()).regressor(*states)), compute_uv=False)
        return np.log(strengths[:30]).mean()

    assert information(q, v, a) > information(*waves(time, arm().nv)) + 0.2
