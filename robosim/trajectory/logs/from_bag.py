"""A motion from the `JointState` messages of a ROS bag or an MCAP file."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from robosim.description.phrases import counted, listed
from robosim.diagnostics import Source, missing_extra
from robosim.formats.text_files import InputError
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.trajectory.logs.recording import Recording

_TYPE, _USUAL_TOPIC = "sensor_msgs/msg/JointState", "/joint_states"
_QUANTITIES = ("position", "velocity", "effort")

# For each joint, a stamp in nanoseconds and its three quantities.
_Samples = dict[str, dict[int, list[float]]]


def read_bag(file: str, robot: Robot) -> Recording:
    """Return the motion on the topic that names the robot's joints, at the times of the joint that is named most."""
    topics: dict[str, _Samples] = defaultdict(lambda: defaultdict(dict))
    repeats: dict[str, int] = defaultdict(int)
    for topic, stamp, message in _messages(file):
        columns = [getattr(message, quantity).tolist() for quantity in _QUANTITIES]
        repeats[topic] += any(stamp in topics[topic][name] for name in message.name)
        for index, name in enumerate(message.name):
            topics[topic][name][stamp] = [column[index] if index < len(column) else np.nan for column in columns]
    known = {joint.name for joint in robot.joints if joint.nv == 1}
    recording = Recording(file, np.zeros(0))
    topic = _chosen_topic(topics, known, recording)
    samples = {name: by_stamp for name, by_stamp in topics[topic].items() if name in known}
    if strangers := [name for name in topics[topic] if name not in known]:
        recording.remarks.append((f"these names are no joints of the robot, and were skipped: {listed(strangers)}", ""))
    if repeats[topic]:
        recording.remarks.append(
            (f"{counted(repeats[topic], 'message')} replaced an earlier one of the same stamp", "")
        )
    fullest = max(samples.values(), key=len)
    stamps = np.array(sorted(fullest))
    recording.time = (stamps - stamps[0]) / 1e9
    filled = [name for name in samples if _add_joint(recording, robot, name, samples[name], stamps[0])]
    if filled:
        recording.remarks.append((f"some messages lack values of {listed(filled)}, which were interpolated", ""))
    return recording


def _add_joint(recording: Recording, robot: Robot, name: str, samples: dict[int, list[float]], start: int) -> bool:
    """Return whether some values had to be interpolated."""
    stamps, is_filled = sorted(samples), False
    time: Array = (np.array(stamps) - start) / 1e9
    for quantity, values in zip(_QUANTITIES, np.array([samples[stamp] for stamp in stamps]).T, strict=True):
        if (is_given := np.isfinite(values)).any():  # Drivers send NaN for what they do not measure.
            is_filled |= not np.array_equal(time[is_given], recording.time)
            recording.add(robot.joint(name), quantity, np.interp(recording.time, time[is_given], values[is_given]))
    return is_filled


def _chosen_topic(topics: dict[str, _Samples], known: set[str], recording: Recording) -> str:
    here = Source(recording.file)
    if not (fitting := [topic for topic, samples in topics.items() if known & samples.keys()]):
        names = [name for samples in topics.values() for name in samples]
        problem = f"its messages name {listed(names)}, and no joint of the robot" if names else f"it has no {_TYPE}"
        raise InputError(problem, here)
    if len(fitting) == 1:
        return fitting[0]
    if _USUAL_TOPIC not in fitting:
        raise InputError(f"the topics {listed(fitting)} all name the robot's joints; keep one in the bag", here)
    fitting.remove(_USUAL_TOPIC)
    recording.remarks.append((f"{_USUAL_TOPIC!r} was read, and not {listed(fitting)}", ""))
    return _USUAL_TOPIC


def _messages(file: str) -> Iterator[tuple[str, int, Any]]:
    """Yield each message with its topic and its own stamp or, if it has none, the time at which it was recorded."""
    if lack := missing_extra("ros", "reading a bag"):
        raise InputError(lack, Source(file))
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    Path(file).stat()
    try:
        with AnyReader([Path(file)], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
            wanted = [connection for connection in reader.connections if connection.msgtype == _TYPE]
            for connection, recorded, data in reader.messages(wanted) if wanted else ():
                message: Any = reader.deserialize(data, _TYPE)
                stamp = message.header.stamp
                yield connection.topic, stamp.sec * 10**9 + stamp.nanosec or recorded, message
    except Exception as error:  # Each storage, decompressor and decoder has its own.
        raise InputError(f"this cannot be read as a bag: {error}", Source(file)) from None
