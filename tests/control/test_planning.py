"""Collision queries, paths and their timing, against dense sampling and closed forms."""

import numpy as np
import pytest

import robosim
from robosim import objects
from robosim.control import PointToPoint, TimeOptimal, plan

ARM = robosim.load("arm")
CELL = ARM.attach(objects.box((0.5, 0.001, 0.6), name="wall"), None, (0.5, 0, 0.3))
LEFT, RIGHT = ({"shoulder_pan": side, "shoulder_lift": 0.6, "gripper": 0.02} for side in (0.9, -0.9))


def densely(robot, waypoints, count=300):
    dynamics, shares = robosim.Dynamics(robot), np.linspace(0, 1, count)[:, None, None]
    return dynamics.integrate(waypoints[:-1], shares * dynamics.difference(waypoints[:-1], waypoints[1:]))


def poses(robot, count):
    joints = [joint for joint in robot.joints if joint.nv == 1]
    return np.random.default_rng(0).uniform([j.lower for j in joints], [j.upper for j in joints], (count, len(joints)))


@pytest.mark.parametrize("margin", [0.0, 0.005])
def test_a_batch_collides_where_the_distances_say(margin):
    dynamics, q = robosim.Dynamics(CELL, ground=True), poses(CELL, 301)
    nearest = np.array([min([1.0] + [pair.distance for pair in dynamics.closest(one, 0.1)]) for one in q])
    found = dynamics.collides(q, margin)
    assert 0.1 < found.mean() < 0.95 and (found == (nearest < margin))[np.abs(nearest - margin) > 2e-5].all()
    assert [dynamics.collides(one, margin) for one in q] == found.tolist()


def test_closest_points_have_the_gradient_of_their_distance():
    dynamics, q = robosim.Dynamics(CELL), CELL.configuration({**LEFT, "elbow": 0.3, "wrist_pitch": 0.2})
    pairs = dynamics.closest(q, 0.5)
    assert len(pairs) > 3 and [p.distance for p in pairs] == sorted(p.distance for p in pairs)
    for pair in (pair for pair in pairs if "wall" in pair.links):
        slopes = [
            dynamics.distance(q + e, *pair.links) - dynamics.distance(q - e, *pair.links) for e in 1e-5 * np.eye(8)
        ]
        assert pair.gradient == pytest.approx(np.divide(slopes, 2e-5), abs=5e-3)
        assert pair.points[1] - pair.points[0] == pytest.approx(pair.distance * pair.normal)


@pytest.mark.parametrize(("upper", "is_ignored"), [(0.1, True), (0.6, False)])
def test_a_pair_is_left_out_only_if_it_always_overlaps(upper, is_ignored):
    ball = '<collision><geometry><sphere radius=".1"/></geometry></collision>'
    joint = '<joint name="{1}" type="prismatic"><parent link="{0}"/><child link="{1}"/><limit upper="{2}"/></joint>'
    links = "".join(f'<link name="{name}">{ball}</link>' for name in "abc")
    robot = robosim.loads(
        f'<robot name="r">{links}{joint.format("a", "b", 0.05)}{joint.format("b", "c", upper)}</robot>'
    )
    dynamics = robosim.Dynamics(robot)
    assert dynamics.collides([0, 0]) != is_ignored
    always = {("a", "c"): "always overlapping"} if is_ignored else {}
    assert dynamics.ignored_pairs() == {("a", "b"): "neighbours", ("b", "c"): "neighbours", **always}


def test_links_on_either_side_of_a_bare_one_are_no_neighbours():
    ball = '<collision><geometry><sphere radius=".1"/></geometry></collision>'
    joint = '<joint name="{1}" type="prismatic"><parent link="{0}"/><child link="{1}"/><limit upper=".3"/></joint>'
    links = f'<link name="a">{ball}</link><link name="b"/><link name="c">{ball}</link>'
    robot = robosim.loads(f'<robot name="r">{links}{joint.format("a", "b")}{joint.format("b", "c")}</robot>')
    assert robosim.Dynamics(robot).collides([[0, 0], [0.2, 0.2]]).tolist() == [True, False]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("margin", [0.0, 0.02])
def test_a_path_goes_round_a_thin_wall(seed, margin):
    path = plan(CELL, LEFT, RIGHT, margin, seed, ground=True)
    assert path and (path.waypoints[[0, -1]] == [CELL.configuration(LEFT), CELL.configuration(RIGHT)]).all()
    assert (
        not robosim.Dynamics(CELL, ground=True)
        .collides(densely(CELL, path.waypoints, 2000), max(margin - 3e-5, 0))
        .any()
    )
    assert (path.waypoints[:, -2:] == 0.02).all() and np.linalg.norm(np.diff(path.waypoints, axis=0), axis=1).sum() < 6
    assert (plan(CELL, LEFT, RIGHT, margin, seed, ground=True).waypoints == path.waypoints).all()


def test_a_failure_says_why():
    assert "'wall' collide at the goal" in plan(CELL, LEFT, {**LEFT, "shoulder_pan": 0}).reason
    assert "time ran out" in plan(CELL, LEFT, RIGHT, timeout=0.05, joints=["shoulder_pan"]).reason
    assert "no free configuration" in plan(CELL, LEFT, (0.5, 0, 0.3), link="flange", margin=0.01).reason
    with pytest.raises(ValueError, match="no path"):
        TimeOptimal(CELL, plan(CELL, LEFT, {**LEFT, "shoulder_pan": 0}))


def test_what_is_held_goes_round_too():
    place = robosim.Dynamics(CELL).link_pose(CELL.configuration(LEFT), "tool")
    cell = CELL.attach(
        objects.box((0.03, 0.04, 0.4), mass=1, name="rod"), None, place @ robosim.spatial.transform(None, (0, 0, 0.2))
    )
    path, dynamics = plan(cell, LEFT, RIGHT, 0.005, holding={"rod": "tool"}), robosim.Dynamics(cell)
    motion = TimeOptimal(cell, path)
    for q in motion(np.linspace(0, motion.end_time, 300))[0]:
        assert dynamics.distance(q, "rod", "wall") > 0.004
        assert (np.linalg.inv(dynamics.link_pose(q, "tool")) @ dynamics.link_pose(q, "rod"))[:3, 3] == pytest.approx(
            (0, 0, 0.2)
        )


def test_loops_hold_along_a_path():
    delta = robosim.load("delta")
    _, y, z = robosim.Dynamics(delta).link_pose(delta.rest_pose, "platform")[:3, 3]
    start, goal = (
        robosim.control.inverse_kinematics(delta, "platform", (side, y, z - 0.05)).q for side in (-0.13, 0.13)
    )
    ball = "<geom name='{}' size='.02' contype='8' conaffinity='8'/>"
    probe, post = (
        robosim.loads(f"<mujoco><worldbody><body name='{n}'>{ball.format(n)}</body></worldbody></mujoco>") for n in "ab"
    )
    cell = delta.attach(probe, "platform").attach(post, None, (0, y, z - 0.05))
    path, dynamics = plan(cell, start, goal), robosim.Dynamics(cell)
    assert path and np.abs(dynamics.constraint_error(path.waypoints)).max() < 1e-6
    between = densely(cell, path.waypoints, 5)
    assert np.abs(dynamics.constraint_error(between)).max() < 1e-3 and not dynamics.collides(between).any()
    assert dynamics.collides(densely(cell, np.array([start, goal]))).any()
    motion = TimeOptimal(cell, path)
    sim = robosim.Simulation(cell)
    sim.q = start
    sim.run(motion.duration + 0.2, robosim.control.ComputedTorque(cell, motion))
    assert sim.q == pytest.approx(goal, abs=1e-3)


def test_many_waypoints_on_a_line_take_as_long_as_two():
    line, top = np.linspace(0, 2, 50)[:, None] * np.eye(8)[0], ARM.joint("shoulder_pan").velocity_limit
    motion = TimeOptimal(ARM, line, acceleration=6.0, start_time=1.0)
    assert motion.duration == pytest.approx(2 / top + top / 6, rel=1e-3)
    assert motion(0.0)[0] == pytest.approx(line[0]) and motion(9.0)[0] == pytest.approx(line[-1])
    assert TimeOptimal(ARM, line[[0, 0]]).duration == 0 and not motion(9.0)[1].any()


def test_some_limit_is_always_reached_and_none_is_passed():
    robot, points = ARM.with_joints(damping=2.0), poses(ARM, 5) * ([0.4] * 6 + [0, 0])
    motion, joints = TimeOptimal(robot, points), [joint for joint in robot.joints if joint.nv][:6]
    time = np.linspace(0, motion.end_time, 4000)
    q, v, a = motion(time)
    efforts = robosim.Dynamics(robot).inverse(q, v, a, damping=True, friction=True)
    shares = np.abs([v[:, :6] / [j.velocity_limit for j in joints], efforts[:, :6] / [j.effort_limit for j in joints]])
    used = shares.max(axis=(0, 2))
    assert used.max() < 1.01 and (used < 0.95).mean() < 0.05
    assert np.gradient(q, time, axis=0)[1:-1] == pytest.approx(v[1:-1], abs=0.3)
    assert motion.duration < 0.6 * PointToPoint(robot, *points).duration


def test_corners_are_rounded_only_where_that_is_free():
    path = plan(CELL, LEFT, RIGHT, ground=True)
    motion = TimeOptimal(CELL, path, deviation=1.0)
    assert not robosim.Dynamics(CELL, ground=True).collides(motion(np.linspace(0, motion.end_time, 20000))[0]).any()
    assert [f.code for f in robosim.check_motion(CELL, motion, collisions=True) if f.code == "MOT008"] == []


def test_a_collision_between_two_samples_is_found(tmp_path):
    ends = np.array([CELL.configuration(LEFT), CELL.configuration(RIGHT)])
    (tmp_path / "jump.csv").write_text("time,shoulder_pan,shoulder_lift\n0,0.9,0.6\n9,-0.9,0.6\n")
    for motion in (tmp_path / "jump.csv", PointToPoint(CELL, *ends)):
        (finding,) = [f for f in robosim.check_motion(CELL, motion, collisions=True) if f.severity == "error"]
        assert finding.code == "MOT008" and "'wall'" in finding.message
    assert not [f for f in robosim.check_motion(CELL, tmp_path / "jump.csv") if f.severity == "error"]


def test_point_to_point_keeps_to_an_acceleration():
    motion = PointToPoint(ARM, ARM.rest_pose, {"shoulder_pan": 1.0}, acceleration={"shoulder_pan": 2.0})
    assert np.abs(motion(np.linspace(0, motion.end_time, 500))[2]).max() == pytest.approx(2.0, rel=1e-3)
