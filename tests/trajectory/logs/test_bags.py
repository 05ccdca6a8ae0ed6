import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

import robosim
from robosim.trajectory.logs.reading import read_log
from support.logs import arm, efforts, waves

STORE, TYPE = get_typestore(Stores.ROS2_HUMBLE), "sensor_msgs/msg/JointState"
EPOCH = 1_700_000_000


def write_bag(path, messages, storage="MCAP", arrivals=None):
    """Each message is a topic, a stamp in ms, and the names, positions and efforts. `arrivals` are in ms too."""
    with Writer(path, version=9, storage_plugin=StoragePlugin[storage]) as writer:
        topics = {topic: writer.add_connection(topic, TYPE, typestore=STORE) for topic in {m[0] for m in messages}}
        for index, (topic, time, names, positions, torques) in enumerate(messages):
            stamp = STORE.types["builtin_interfaces/msg/Time"](EPOCH + time // 1000, time % 1000 * 10**6)
            columns = (np.array(values, float) for values in (positions, [], torques))
            message = STORE.types[TYPE](STORE.types["std_msgs/msg/Header"](stamp, ""), names, *columns)
            writer.write(
                topics[topic],
                EPOCH * 10**9 + (arrivals[index] * 10**6 if arrivals else index),
                STORE.serialize_cdr(message, TYPE),
            )
    return path


@pytest.mark.parametrize(
    ("storage", "pattern"), [("MCAP", None), ("MCAP", "*.mcap"), ("SQLITE3", None), ("SQLITE3", "*.db3")]
)
def test_joints_are_read_by_name_and_stamp_from_several_publishers(storage, pattern, tmp_path):
    messages = [
        ("/joint_states", 20, ["elbow", "wheel"], [0.3, 9.0], [3.0, 0.0]),
        ("/joint_states", 0, ["wheel", "elbow"], [9.0, 0.1], [0.0, 1.0]),
        ("/joint_states", 10, ["elbow"], [0.2], [2.0]),
        ("/joint_states", 0, ["gripper"], [0.0], [np.nan]),
        ("/joint_states", 20, ["gripper"], [0.02], []),
        ("/filtered", 0, ["elbow"], [5.0], []),
    ]
    bag = write_bag(tmp_path / "bag", messages, storage)
    (recording,) = read_log(next(bag.glob(pattern)) if pattern else bag, robosim.load("arm"))
    assert recording.time.tolist() == [0, 0.01, 0.02]
    assert {name: x.tolist() for name, x in recording.series["position"].items()} == {
        "elbow": [0.1, 0.2, 0.3],
        "gripper": [0, 0.01, 0.02],
    }
    assert {name: x.tolist() for name, x in recording.series["effort"].items()} == {"elbow": [1, 2, 3]}
    assert all(name in str(recording.remarks) for name in ("/filtered", "wheel", "gripper"))


def test_a_motion_in_a_bag_is_checked_against_the_limits(tmp_path):
    bag = write_bag(tmp_path / "bag", [("/arm/states", time, ["elbow"], [4.0], []) for time in (0, 10, 20)])
    assert any(
        "elbow" in found.message and "4 rad" in found.message
        for found in robosim.check_motion(robosim.load("arm"), bag)
    )


def test_a_bag_that_cannot_serve_says_why(tmp_path):
    robot = robosim.load("arm")
    with pytest.raises(ValueError, match="name 'wheel', and no joint of the robot"):
        read_log(write_bag(tmp_path / "other", [("/a", 0, ["wheel"], [0], [])]), robot)
    with pytest.raises(ValueError, match="keep one"):
        read_log(write_bag(tmp_path / "two", [(topic, 0, ["elbow"], [0], []) for topic in ("/a", "/b")]), robot)
    (tmp_path / "cut.mcap").write_bytes(next(tmp_path.glob("two/*.mcap")).read_bytes()[:200])
    with pytest.raises(ValueError, match=r"cut\.mcap.*cannot be read as a bag"):
        read_log(tmp_path / "cut.mcap", robot)


def published(path, *publishers):
    """Each publisher is a topic, joints, a period in ms, and its stamp and position as functions of the time."""
    sent = sorted(
        (time, (topic, stamp(time), joints, [position(time / 1000)] * len(joints), []))
        for topic, joints, period, stamp, position in publishers
        for time in range(0, 2000, period)
    )
    return write_bag(path / "bag", [message for _, message in sent], arrivals=[time for time, _ in sent])


def gentle(time):
    return 0.3 * np.sin(2 * time)


def errors(bag):
    return {(f.code, f.element) for f in robosim.check_motion(robosim.load("arm"), bag) if f.severity == "error"}


PAN = "/joint_states", ["shoulder_pan"], 5, int, gentle


def test_each_side_of_a_reset_is_a_motion_of_its_own(tmp_path):
    restarting = (lambda ms: ms % 1000), (lambda time: gentle(time % 1))
    bag = published(tmp_path, (*PAN[:3], *restarting), ("/joint_states", ["elbow"], 20, *restarting))
    first, second = read_log(bag, robosim.load("arm"))
    assert (first.time[0], second.time[0]) == (0, 1) and "2 separate motions" in str(first.remarks)
    assert second.series["position"]["elbow"][:190] == pytest.approx(gentle(second.time[:190] - 1), abs=1e-4)
    assert not errors(bag)


@pytest.mark.parametrize("topic", ["/joint_states", "/wrist/joint_states"])
@pytest.mark.parametrize("clock", [int, lambda ms: ms - 10**9])
@pytest.mark.parametrize(("motion", "is_fast"), [(gentle, False), (lambda time: np.sin(8 * time), True)])
def test_a_slow_publisher_is_judged_by_its_own_samples_on_any_topic_and_clock(tmp_path, topic, clock, motion, is_fast):
    found = errors(published(tmp_path, PAN, (topic, ["elbow"], 50, clock, motion)))
    assert ("MOT002", "elbow") in found if is_fast else not found


def test_a_publisher_of_zeros_beside_the_driver_is_skipped(tmp_path):
    bag = published(tmp_path, PAN, ("/joint_states", ["elbow", "shoulder_pan"], 101, int, lambda time: 0.0))
    assert not errors(bag) and "slower publisher also sends 'shoulder_pan'" in str(read_log(bag, robosim.load("arm")))


@pytest.mark.parametrize(
    ("joint", "clock", "cause"),
    [("elbow", lambda ms: 10**6 + ms // 2, "another rate"), ("shoulder_pan", lambda ms: 10**6 + ms, "two publishers")],
)
def test_clocks_that_cannot_be_matched_are_refused(tmp_path, joint, clock, cause):
    with pytest.raises(ValueError, match=cause):
        errors(published(tmp_path, PAN, ("/joint_states", [joint], 50, clock, gentle)))


def test_commands_keep_their_own_times(tmp_path):
    bag = published(tmp_path, PAN, ("/joint_commands", ["shoulder_pan"], 333, int, float))
    time, commands = read_log(bag, robosim.load("arm").with_drives())[0].samples("command", "shoulder_pan")
    assert time == pytest.approx(0.333 * np.arange(7)) and commands == pytest.approx(time)


def test_a_fit_takes_a_slow_joint_from_another_topic_and_clock(tmp_path):
    time, names = np.arange(0, 6, 0.01), [joint.name for joint in arm().joints if joint.nv]
    q, v, a = waves(time, 6)
    tau, sent = efforts(arm().with_joints(damping=0.4), q, v, a), []
    q[300, 5] = 99.0
    for k in range(len(time)):
        sent += [(10 * k, ("/arm", 10 * k, names[:4], q[k, :4], tau[k, :4]))]
        sent += [(10 * k, ("/wrist", 10 * k - 10**8, names[4:], q[k, 4:], tau[k, 4:]))] * (k % 4 == 0)
    bag = write_bag(tmp_path / "bag", [message for _, message in sent], arrivals=[arrival for arrival, _ in sent])
    fit = robosim.identify(arm(), bag, "damping")
    assert [one.value for one in fit.parameters.values()] == pytest.approx([0.4] * 6, rel=0.02)
    assert "1 stray sample of 'wrist_turn.position'" in fit.warnings[-1]
