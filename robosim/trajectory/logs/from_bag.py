"""A motion from the `JointState` messages of a ROS bag or an MCAP file."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from robosim.description.phrases import listed
from robosim.diagnostics import Source, missing_extra
from robosim.formats.text_files import InputError
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.trajectory.logs.clocks import Stream, synchronized
from robosim.trajectory.logs.recording import Recording, nearest_samples

_TYPE, _USUAL_TOPIC = "sensor_msgs/msg/JointState", "/joint_states"
_FIELDS = ("position", "velocity", "effort")
_OF_COMMANDS = re.compile(r"command|cmd|target|desired|goal|setpoint|reference", re.IGNORECASE)
_FEWEST_RIVALS = 3  # Messages that make a second publisher.

# By quantity and joint, the topic that is read.
_Topics = dict[tuple[str, str], str]


def read_bag(file: str, robot: Robot) -> list[Recording]:
    """Return a motion for each stretch between jumps of the clock, at the times of the publisher that sends most."""
    streams, here, remarks = _streams(file), Source(file), list[str]()
    topics = _chosen_topics(streams, robot, here, remarks)
    streams = [s for s in streams if any(topics.get((k, j)) == s.topic for k in ("state", "command") for j in s.joints)]
    states = [s for s in streams if any(topics.get(("state", joint)) == s.topic for joint in s.joints)]
    main = max(states, key=lambda stream: len(stream.stamps))
    parts, about_clocks = synchronized(main, [stream for stream in streams if stream is not main], here)
    noted: dict[str, dict[str, None]] = defaultdict(dict)
    recordings = [_recording(file, robot, part, topics, main.arrivals[0], noted) for part in parts]
    remarks += [*about_clocks, *(message.format(listed(joints)) for message, joints in noted.items())]
    recordings[0].remarks += [(remark, "") for remark in remarks]
    return recordings


def _recording(
    file: str, robot: Robot, streams: list[Stream], topics: _Topics, opening: int, noted: dict[str, dict[str, None]]
) -> Recording:
    """`noted` gathers the joints of each remark."""
    zero = streams[0].stamps.min() - (streams[0].arrivals[0] - opening)
    series: dict[tuple[str, str], tuple[Array, Array]] = {}
    for (kind, joint), topic in topics.items():
        if not (senders := [stream for stream in streams if stream.topic == topic and joint in stream.joints]):
            continue
        if len(kept := _without_rivals(senders)) < len(senders):
            noted["a second, slower publisher also sends {}, and was skipped"][joint] = None
        stamps = np.concatenate([stream.stamps for stream in kept])
        values = np.concatenate([stream.values[..., stream.joints.index(joint)] for stream in kept])
        stamps, last = np.unique(stamps[::-1], return_index=True)
        if len(last) < len(values):
            noted["some messages of {} replaced an earlier one of the same stamp"][joint] = None
        columns = dict(zip(_FIELDS, values[::-1][last].T, strict=True))
        for quantity, column in (
            {"command": _command(robot, joint, columns)} if kind == "command" else columns
        ).items():
            if (is_given := np.isfinite(column)).any():  # Drivers send NaN for what they do not measure.
                series[quantity, joint] = (stamps[is_given] - zero) / 1e9, column[is_given]
    measured = [time for (quantity, _), (time, _) in series.items() if quantity != "command"]
    recording = Recording(file, _covering(measured or [np.zeros(1)]))
    for (quantity, joint), samples in series.items():
        recording.add_samples(quantity, joint, *samples)
        if quantity != "command" and (quantity, joint) in recording.resampled:
            noted["the values of {} came at other times than the rest, and were interpolated"][joint] = None
    return recording


def _without_rivals(senders: list[Stream]) -> list[Stream]:
    """Beside the driver, joint_state_publisher often repeats a joint: late, or as zero."""
    fullest = max(senders, key=lambda stream: len(stream.stamps))
    first, last = fullest.stamps.min(), fullest.stamps.max()

    def is_rival(stream: Stream) -> bool:
        meanwhile = int(np.count_nonzero((first <= stream.stamps) & (stream.stamps <= last)))
        return stream is not fullest and meanwhile >= _FEWEST_RIVALS

    return [stream for stream in senders if not is_rival(stream)]


def _command(robot: Robot, joint: str, columns: dict[str, Array]) -> Array:
    """Return the field that the joint's actuator follows."""
    for actuator in robot.actuators:
        if actuator.joint == joint:
            return columns["position" if actuator.bias[1] else "velocity" if actuator.bias[2] else "effort"]
    return max(columns.values(), key=lambda column: np.isfinite(column).any())


def _covering(times: Sequence[Array]) -> Array:
    """Return the fullest of these times, with the others' before it, after it and in its gaps."""
    whole, *others = sorted(times, key=len, reverse=True)
    for time in others:
        usual = np.median(np.diff(whole)) if len(whole) > 1 else 0.0
        whole = np.union1d(whole, time[np.abs(whole[nearest_samples(whole, time)] - time) > usual])
    return whole


def _chosen_topics(streams: list[Stream], robot: Robot, here: Source, remarks: list[str]) -> _Topics:
    """Each joint's state comes from one topic, and its commands from one that is named like them."""
    known, naming = {joint.name for joint in robot.joints if joint.nv == 1}, defaultdict[str, dict[str, None]](dict)
    for stream in streams:
        for joint in stream.joints:
            naming[joint][stream.topic] = None
    if known.isdisjoint(naming):
        problem = f"its messages name {listed(naming)}, and no joint of the robot" if naming else f"it has no {_TYPE}"
        raise InputError(problem, here)
    chosen, fitting = {}, {topic: None for joint in naming if joint in known for topic in naming[joint]}
    of_commands = {topic for topic in fitting if _OF_COMMANDS.search(topic)}
    of_commands = of_commands if len(of_commands) < len(fitting) else set()  # A plan is a motion too.
    for joint in filter(known.__contains__, naming):
        states = [topic for topic in naming[joint] if topic not in of_commands]
        if len(states) > 1 and _USUAL_TOPIC not in states:
            raise InputError(f"the topics {listed(states)} all name joint {joint!r}; keep one in the bag", here)
        if states:
            chosen["state", joint] = states[0] if len(states) == 1 else _USUAL_TOPIC
        if len(commands := of_commands & naming[joint].keys()) == 1:
            chosen["command", joint] = commands.pop()
    if skipped := [topic for topic in fitting if topic not in chosen.values()]:
        remarks.append(f"these topics were read: {listed(dict.fromkeys(chosen.values()))}, and not {listed(skipped)}")
    if strangers := [name for name in naming if name not in known and not naming[name].keys().isdisjoint(fitting)]:
        remarks.append(f"these names are no joints of the robot, and were skipped: {listed(strangers)}")
    return chosen


def _streams(file: str) -> list[Stream]:
    """The numbers are packed as they come, since a long bag has millions."""
    found: dict[tuple[str, tuple[str, ...], tuple[int, ...]], tuple[array[int], array[float]]] = {}
    for topic, arrival, message in _messages(file):
        places = sorted({name: index for index, name in enumerate(message.name)}.items())
        columns = [getattr(message, field).tolist() for field in _FIELDS]
        if (key := (topic, tuple(name for name, _ in places), tuple(map(len, columns)))) not in found:
            found[key] = array("q"), array("d")
        (times, values), stamp = found[key], message.header.stamp
        times.extend((arrival, stamp.sec * 10**9 + stamp.nanosec or arrival))
        for column in columns:
            values.extend([column[index] if index < len(column) else math.nan for _, index in places])
    return [
        Stream(topic, joints, np.array(times[::2]), np.array(times[1::2]), np.reshape(values, (-1, 3, len(joints))))
        for (topic, joints, _), (times, values) in found.items()
        if joints
    ]


def _messages(file: str) -> Iterator[tuple[str, int, Any]]:
    """Yield each message with its topic and the time at which it was recorded."""
    if lack := missing_extra("ros", "reading a bag"):
        raise InputError(lack, Source(file))
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    Path(file).stat()
    try:
        with AnyReader([Path(file)], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
            wanted = [connection for connection in reader.connections if connection.msgtype == _TYPE]
            for connection, recorded, data in reader.messages(wanted) if wanted else ():
                yield connection.topic, recorded, reader.deserialize(data, _TYPE)
    except Exception as error:  # Each storage, decompressor and decoder has its own.
        raise InputError(f"this cannot be read as a bag: {error}", Source(file)) from None
