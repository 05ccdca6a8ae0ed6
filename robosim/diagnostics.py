"""How robosim says that something is wrong: places, findings and exceptions."""

import difflib
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from importlib.util import find_spec
from typing import NamedTuple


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
    "video": {"imageio": "imageio>=2.34", "imageio_ffmpeg": "imageio-ffmpeg>=0.5"},
    "view": {"viser": "viser>=1.1"},
}


class Severity(StrEnum):
    """An error is wrong, a warning is very likely wrong, a note is worth knowing."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing to tell the author of a file. `element` names the link, joint, actuator or keyframe.

    `code` names the rule, `line` counts from 1, and `hint` says how to mend it.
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
