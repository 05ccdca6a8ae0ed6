"""What the heading of a trajectory's column means."""

import re
import unicodedata
from typing import NamedTuple

from robosim.description import JointType
from robosim.diagnostics import nearest
from robosim.robot import Robot
from robosim.trajectory.logs.units import is_unit

_TIME_WORDS = ("time", "t", "timestamp", "time_stamp", "stamp", "time_from_start", "elapsed", "elapsed_time", "seconds")
_WORDS = {
    "position": ("position", "pos", "q", "angle"),
    "velocity": ("velocity", "vel", "v", "qd", "dq", "speed"),
    "acceleration": ("acceleration", "acc", "accel", "qdd", "ddq"),
    "effort": ("torque", "effort", "force", "tau"),
    "current": ("current",),
    "command": ("ctrl", "command", "cmd", "target", "setpoint", "goal"),
}
_QUATERNION, _SPIN = ("qw", "qx", "qy", "qz"), ("wx", "wy", "wz")
# By the number of a joint's velocities.
PARTS = {
    3: {"position": _QUATERNION, "velocity": _SPIN},
    6: {"position": ("x", "y", "z", *_QUATERNION), "velocity": ("vx", "vy", "vz", *_SPIN)},
}
_UNIT_FORMS = (r"(.+?)\s*[(\[](.+)[)\]]", r"(.+?)(?:\s+in\s+|\s*,\s*|\s+/\s*|[\s_/])(\S+)", r"(.+)[\s_](\S+)")


class Column(NamedTuple):
    """A quantity of the joint or actuator of this name. `part` is its place among the `PARTS` of a joint."""

    name: str
    quantity: str
    slides: bool = False
    part: int | None = None


TIME = Column("", "time")


class Headings:
    """The headings that a robot's trajectory may have. Case and punctuation count only to tell two apart."""

    def __init__(self, robot: Robot) -> None:
        self._exact: dict[str, Column] = {}
        for joint in robot.joints:
            if joint.nv == 1:
                for quantity in _WORDS:
                    self._add(Column(joint.name, quantity, joint.type is JointType.PRISMATIC))
            for quantity, parts in PARTS.get(joint.nv, {}).items():
                for index, part in enumerate(parts):
                    column = Column(joint.name, quantity, joint.nv == 6 and index < 3, index)
                    self._exact[f"{joint.name}.{part}"] = column
        for actuator in robot.actuators:
            slides = actuator.joint is not None and robot.joint(actuator.joint).type is JointType.PRISMATIC
            self._add(Column(actuator.name, "command", slides))
        self._whole = {joint.name for joint in robot.joints if joint.nv != 1}
        self._names = [joint.name for joint in robot.joints if joint.nv == 1]
        self._exact |= dict.fromkeys(_TIME_WORDS, TIME)
        self._exact |= {name: self._exact[f"{name}.position"] for name in self._names if name != "time"}
        self._loose: dict[str, Column | None] = {}
        for label, column in self._exact.items():
            plain = _plain(label)
            self._loose[plain] = column if self._loose.get(plain, column) == column else None

    def meaning(self, heading: str) -> tuple[Column, str] | None:
        """Return a heading's column and its unit, which may be empty; None if it names nothing of the robot's."""
        label = _bare(heading)
        if column := self._exact.get(label):
            return column, ""
        for index, form in enumerate(_UNIT_FORMS):
            match = re.fullmatch(form, label)
            is_bracketed = index == 0 and not self._named(label)
            if match and (is_bracketed or is_unit(match[2])) and (column := self._named(match[1])):
                return column, match[2]
        column = self._named(label)
        return (column, "") if column else None

    def is_spare(self, heading: str) -> bool:
        """Return whether this is a column that `robosim step` writes and no limit applies to."""
        label = _bare(heading)
        return label in ("energy", "cycle_gap") or label.rpartition(".")[0] in self._whole

    def nearest_joint(self, heading: str, cutoff: float) -> str | None:
        """Return the joint that a heading may be a misspelling of."""
        named = {_plain(name): name for name in self._names}
        guess = nearest(_plain(re.sub(r"[(\[].*", "", heading)), named, cutoff)
        return named[guess] if guess is not None else None

    def _add(self, column: Column) -> None:
        for word in _WORDS[column.quantity]:
            self._exact |= dict.fromkeys((f"{column.name}.{word}", f"{word}.{column.name}"), column)

    def _named(self, label: str) -> Column | None:
        return self._exact.get(label) or self._loose.get(_plain(label) or label)


def _bare(heading: str) -> str:
    """Drop what is not the name: a comment sign, and the apostrophe that keeps a spreadsheet from calculating."""
    return unicodedata.normalize("NFC", " ".join(heading.split())).lstrip("\ufeff").removeprefix("'").removeprefix("# ")


def _plain(label: str) -> str:
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", label).casefold()).strip("_")
