import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

import robosim
from robosim.trajectory.logs.reading import read_log

STORE, TYPE = get_typestore(Stores.ROS2_HUMBLE), "sensor_msgs/msg/JointState"
EPOCH = 1_700_000_000


def write_bag(path, messages, storage="MCAP"):
    """Each message is a topic, a time in ms, and the names, positions and efforts."""
    with Writer(path, version=9, storage_plugin=StoragePlugin[storage]) as writer:
        topics = {topic: writer.add_connection(topic, TYPE, typestore=STORE) for topic in {m[0] for m in messages}}
        for index, (topic, time, names, positions, efforts) in enumerate(messages):
            stamp = STORE.types["builtin_interfaces/msg/Time"](EPOCH, time * 10**6)
            columns = (np.array(values, float) for values in (positions, [], efforts))
            message = STORE.types[TYPE](STORE.types["std_msgs/msg/Header"](stamp, ""), names, *columns)
            writer.write(topics[topic], EPOCH * 10**9 + index, STORE.serialize_cdr(message, TYPE))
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
        ("/commands", 0, ["elbow"], [5.0], []),
    ]
    bag = write_bag(tmp_path / "bag", messages, storage)
    recording = read_log(next(bag.glob(pattern)) if pattern else bag, robosim.load("arm"))
    assert recording.time.tolist() == [0, 0.01, 0.02]
    assert {name: x.tolist() for name, x in recording.series["position"].items()} == {
        "elbow": [0.1, 0.2, 0.3],
        "gripper": [0, 0.01, 0.02],
    }
    assert {name: x.tolist() for name, x in recording.series["effort"].items()} == {"elbow": [1, 2, 3]}
    assert all(name in str(recording.remarks) for name in ("/commands", "wheel", "gripper"))


def test_a_motion_in_a_bag_is_checked_against_the_limits(tmp_path):
    bag = write_bag(tmp_path / "bag", [("/arm/states", time, ["elbow"], [4.0], []) for time in (0, 10, 20)])
    assert any(
        "elbow" in found.message and "4 rad" in found.message
        for found in robosim.check_motion(robosim.load("arm"), bag)
    )


def test_a_bag_that_cannot_serve_says_why(tmp_path):
    arm = robosim.load("arm")
    with pytest.raises(ValueError, match="name 'wheel', and no joint of the robot"):
        read_log(write_bag(tmp_path / "other", [("/a", 0, ["wheel"], [0], [])]), arm)
    with pytest.raises(ValueError, match="keep one"):
        read_log(write_bag(tmp_path / "two", [(topic, 0, ["elbow"], [0], []) for topic in ("/a", "/b")]), arm)
    (tmp_path / "cut.mcap").write_bytes(next(tmp_path.glob("two/*.mcap")).read_bytes()[:200])
    with pytest.raises(ValueError, match=r"cut\.mcap.*cannot be read as a bag"):
        read_log(tmp_path / "cut.mcap", arm)
