"""How robosim says that something is wrong: places, findings and exceptions."""

import difflib
import sys
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from importlib.util import find_spec
from typing import NamedTuple
from weakref import WeakValueDictionary


class Source(NamedTuple):
    """Where an element was written. Both parts are None for one made in Python."""

    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part is not None)


NOWHERE = Source()

# The packages of each extra, by the module that they bring. A test holds them against pyproject.toml.
EXTRAS = {
    "concave": {"coacd": "coacd>=1.0.5"},
    "dask": {"distributed": "distributed>=2024.1"},
    "gym": {"gymnasium": "gymnasium>=1.1"},
    "ros": {"rosbags": "rosbags>=0.11"},
    "urdfpy": {"urchin": "urchin>=0.0.29"},
    "usd": {"pxr": "usd-core>=25.5"},
    "video": {"imageio_ffmpeg": "imageio-ffmpeg>=0.5"},
    "view": {"viser": "viser>=1.1.1"},
}


class Severity(StrEnum):
    """An error is wrong, a warning is very likely wrong, a note is worth knowing."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True, slots=True, weakref_slot=True)
class Finding:
    """One thing to tell the author of a file. `element` names the link, joint, actuator or keyframe.

    `code` names the rule, `line` counts from 1, and `hint` says how to fix it.
    """

    code: str
    severity: Severity
    message: str
    element: str | None = None
    file: str | None = None
    line: int | None = None
    hint: str = ""

    def __str__(self) -> str:
        place = str(Source(self.file, self.line))
        text = f"{self.severity} {self.code}: {self.message}" + (f" ({self.hint})" if self.hint else "")
        return printable(f"{place}: {text}" if place else text)


# By identity, so that a robot and its changed copies share them, and a file that is loaded again does not.
_REPORTED: WeakValueDictionary[int, Finding] = WeakValueDictionary()
_MOST_LISTED = 10
_ON_THE_USERS_BEHALF = ("robosim", "gymnasium", "functools", "copy")


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Give a Python warning from the user's own line, however deep the call."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _ON_THE_USERS_BEHALF:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_of_findings(robot_name: str, findings: Iterable[Finding]) -> None:
    """Give one warning for all the errors and warnings among these that the user has not been shown."""
    if new := [f for f in findings if f.severity is not Severity.NOTE and id(f) not in _REPORTED]:
        lines = [*map(str, new[:_MOST_LISTED])]
        lines += [f"and {len(new) - _MOST_LISTED} more, in robot.warnings"] * (len(new) > _MOST_LISTED)
        warn(f"{robot_name!r}:" + (" " if len(lines) == 1 else "\n  ") + "\n  ".join(lines))
        mark_reported(new)


def mark_reported(findings: Iterable[Finding]) -> None:
    _REPORTED.update({id(finding): finding for finding in findings})


class RobosimError(Exception):
    """The base of the exceptions that robosim raises on purpose."""


class DescriptionError(RobosimError, ValueError):
    """The input cannot be a robot. `findings` holds every cause; `file` and `line` locate the first."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__(tuple(findings))
        self.findings = tuple(findings)
        self.file = findings[0].file
        self.line = findings[0].line

    def __str__(self) -> str:
        return "\n".join(str(finding) for finding in self.findings)


class SimulationError(RobosimError, RuntimeError):
    """The robot cannot be simulated, or its state stopped being usable."""


class UnknownNameError(RobosimError, KeyError):
    """No link, joint or other element has this name."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would wrap the sentence in quotes.


def missing_extra(extra: str, purpose: str) -> str | None:
    """Return the one line that says what to install, or None if this extra is there."""
    lacking = [
        package
        for module, package in EXTRAS[extra].items()
        if sys.modules.get(module, True) is None or not find_spec(module)
    ]
    if not lacking:
        return None
    return f"{purpose} needs robosim's {extra!r} extra; install it with: pip install " + " ".join(
        f'"{p}"' for p in lacking
    )


def require_extra(extra: str, purpose: str) -> None:
    if message := missing_extra(extra, purpose):
        raise RobosimError(message)


def nearest(name: str, candidates: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Return the candidate that `name` is most likely a misspelling of."""
    matches = difflib.get_close_matches(name, list(candidates), n=1, cutoff=cutoff)
    return matches[0] if matches else None


def unknown_name(kind: str, name: object, candidates: Iterable[str]) -> UnknownNameError:
    """Return the error for a failed look-up, with the nearest name in it."""
    guess = nearest(str(name), candidates, cutoff=0.0)
    return UnknownNameError(f"no {kind} named {name!r}" + (f"; did you mean {guess!r}?" if guess else ""))


def printable(text: str) -> str:
    """Return `text` with control characters spelt out, so that it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode("ascii") for c in text)
