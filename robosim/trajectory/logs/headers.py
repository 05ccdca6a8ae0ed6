"""What the heading of a trajectory's column means."""

import re
import unicodedata
from typing import NamedTuple

from robosim.description import Joint, JointType
from robosim.diagnostics import nearest
from robosim.robot import Robot
from robosim.trajectory.logs.units import is_unit

_TIME_WORDS = ("time", "t", "timestamp", "time_stamp", "stamp", "time_from_start", "elapsed", "elapsed_time", "seconds")
_WORDS = {
    "position": ("position", "pos", "q", "angle"),
    "velocity": ("velocity", "vel", "v", "qd", "dq", "speed"),
    "acceleration": ("acceleration", "acc", "accel", "qdd", "ddq"),
    "effort": ("torque", "effort", "force", "tau"),
}
_QUATERNION = ("qw", "qx", "qy", "qz")
_UNIT_FORMS = (r"(.+?)\s*[(\[](.+)[)\]]", r"(.+?)(?:\s+in\s+|\s*,\s*|\s+/\s*|[\s_/])(\S+)", r"(.+)[\s_](\S+)")


class Column(NamedTuple):
    """A quantity of a joint, or time if `joint` is None. `part` is the place within a quaternion."""

    joint: Joint | None
    quantity: str
    part: int = 0

    @property
    def slides(self) -> bool:
        """Whether the column belongs to a prismatic joint."""
        return self.joint is not None and self.joint.type is JointType.PRISMATIC


TIME = Column(None, "time")


class Headings:
    """The headings that a robot's trajectory may have. Case and punctuation count only to tell two apart."""

    def __init__(self, robot: Robot) -> None:
        self._exact: dict[str, Column] = {}
        self._spare = {"energy", "cycle_gap", *(f"{actuator.name}.ctrl" for actuator in robot.actuators)}
        for joint in robot.joints:
            if joint.nv == 1:
                for quantity, words in _WORDS.items():
                    labels = [form for word in words for form in (f"{joint.name}.{word}", f"{word}.{joint.name}")]
                    self._exact |= dict.fromkeys(labels, Column(joint, quantity))
            elif joint.type is JointType.SPHERICAL:
                self._exact |= {f"{joint.name}.{q}": Column(joint, "position", i) for i, q in enumerate(_QUATERNION)}
        self._whole = {joint.name for joint in robot.joints if joint.nv != 1}
        self._names = [joint.name for joint in robot.joints if joint.nv == 1]
        self._exact |= dict.fromkeys(_TIME_WORDS, TIME)
        self._exact |= {name: Column(robot.joint(name), "position") for name in self._names if name != "time"}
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
        return label in self._spare or label.rpartition(".")[0] in self._whole

    def nearest_joint(self, heading: str, cutoff: float) -> str | None:
        """Return the joint that a heading may be a misspelling of."""
        named = {_plain(name): name for name in self._names}
        guess = nearest(_plain(re.sub(r"[(\[].*", "", heading)), named, cutoff)
        return named[guess] if guess is not None else None

    def _named(self, label: str) -> Column | None:
        return self._exact.get(label) or self._loose.get(_plain(label) or label)


def _bare(heading: str) -> str:
    """Drop what is not the name: a comment sign, and the apostrophe that keeps a spreadsheet from calculating."""
    return unicodedata.normalize("NFC", " ".join(heading.split())).lstrip("\ufeff").removeprefix("'").removeprefix("# ")


def _plain(label: str) -> str:
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", label).casefold()).strip("_")
