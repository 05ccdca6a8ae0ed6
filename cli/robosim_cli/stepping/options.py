"""The arguments that say how to simulate."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

import robosim
from robosim.formats.input_limits import MAGNITUDE
from robosim_cli.options import flag, pairs
from robosim_cli.terminal import UsageProblem, complain

if TYPE_CHECKING:
    from robosim.tables.settings import SimulationOptions


class Integrator(StrEnum):
    DEFAULT = "default"
    RK4 = "rk4"


class Feature(StrEnum):
    CONTACTS = "contacts"
    LIMITS = "limits"
    FRICTION = "friction"
    EQUALITIES = "equalities"


class ConstraintModel(StrEnum):
    RIGID = "rigid"
    SOFT = "soft"


Target = Annotated[
    list[str] | None,
    typer.Option(metavar="JOINT=VALUE", help="Drive a joint to here, and hold the others. May be repeated."),
]
Controls = Annotated[
    list[str] | None, typer.Option("--ctrl", metavar="ACTUATOR=VALUE", help="Set a control. May be repeated.")
]
Controller = Annotated[
    str | None, typer.Option(metavar="FILE.py:FUNCTION", help="Call function(sim) before each step.")
]
ControlRate = Annotated[float | None, typer.Option(metavar="HZ", help="Call the controller this often.")]


def numbers(option: str, text: str, separator: str = ",") -> list[float]:
    try:
        values = [float(word) for word in text.split(separator)]
    except ValueError:
        values = [math.nan]
    if not all(abs(value) < MAGNITUDE for value in values):
        raise UsageProblem(f"{option} takes finite numbers below {MAGNITUDE:g}, with a decimal point, not {text!r}")
    return values


def named_texts(option: str, words: list[str] | None) -> dict[str, str]:
    found, names = pairs(option, words), [word.partition("=")[0] for word in words or ()]
    if repeated := [name for name in found if names.count(name) > 1]:
        raise UsageProblem(f"{option} {repeated[0]} is given more than once")
    return found


def named_numbers(option: str, words: list[str] | None) -> dict[str, list[float]]:
    return {name: numbers(f"{option} {name}", text) for name, text in named_texts(option, words).items()}


def named_number(option: str, words: list[str] | None) -> dict[str, float]:
    found = named_numbers(option, words)
    if several := [name for name, values in found.items() if len(values) > 1]:
        raise UsageProblem(f"{option} {several[0]} takes one number, with a decimal point")
    return {name: values[0] for name, values in found.items()}


@dataclass(frozen=True)
class Stepping:
    """The flags for `Simulation`'s options, but for gravity."""

    dt: Annotated[
        float | None, typer.Option(metavar="S", help="The length of a step. Default: the file's, else its format's.")
    ] = None
    ground: Annotated[
        bool | None,
        typer.Option("--ground/--no-ground", help="Add a floor at z = 0. With --floating, start just above it."),
    ] = None
    integrator: Annotated[
        Integrator | None, typer.Option(help="rk4 is slower, and far more exact for smooth motion.")
    ] = None
    disable: Annotated[list[Feature] | None, typer.Option(help="Leave this out. May be repeated.")] = None
    self_collision: Annotated[
        bool | None,
        typer.Option("--self-collision/--no-self-collision", help="Default: as the file says; on for a URDF."),
    ] = None
    constraint_model: Annotated[
        ConstraintModel | None, typer.Option(help="Default: the one that the file was tuned for.")
    ] = None

    def options(self) -> "SimulationOptions":
        """Return only those that were given, so that a resumed run can take the others from its state."""
        given: Any = {name: value for name, value in vars(self).items() if value not in (None, [])}
        convert: dict[str, Any] = {
            "integrator": lambda method: None if method is Integrator.DEFAULT else method.value,
            "gravity": lambda text: numbers("--gravity", text),
            "disable": lambda features: [feature.value for feature in features],
            "constraint_model": str,
        }
        return cast("SimulationOptions", given | {name: convert[name](given[name]) for name in convert.keys() & given})


@dataclass(frozen=True)
class Physics(Stepping):
    """The flags for all of them."""

    gravity: Annotated[
        str | None, typer.Option(metavar="X,Y,Z", help="In m/s². Default: the file's, else 0,0,-9.81.")
    ] = None


@dataclass(frozen=True)
class Starting:
    """The flags for where a run starts."""

    set: Annotated[
        list[str] | None,
        typer.Option(metavar="JOINT=VALUE", help="Start here, in rad or m. Loops and mimics follow. May be repeated."),
    ] = None
    keyframe: Annotated[str | None, typer.Option(metavar="NAME", help="Start from one of the file's keyframes.")] = None
    hold: Annotated[bool, flag("--hold", "Hold the joints where they start, with position drives.")] = False

    def positions(self) -> dict[str, list[float]]:
        return named_numbers("--set", self.set)


@dataclass(frozen=True)
class Run(Starting):
    """The flags for where a run starts and how long it lasts."""

    steps: Annotated[int | None, typer.Option(min=0, metavar="N", help="How many steps to take.")] = None
    duration: Annotated[float | None, typer.Option(metavar="S", help="How long to simulate. Default: 1 s.")] = None

    def step_count(self, dt: float) -> int:
        if self.steps is not None and self.duration is not None:
            raise UsageProblem("give --steps or --duration, not both")
        count = (1.0 if self.duration is None else self.duration) / dt if self.steps is None else self.steps
        if not 0 <= count < 2**53:
            raise UsageProblem("--duration must be zero or more seconds, and the run less than 2**53 steps")
        if count and not round(count):
            raise UsageProblem(f"the duration is less than half a step of {dt:g} s; give a smaller --dt")
        return round(count)


@contextmanager
def plain_messages() -> Iterator[None]:
    """Turn the library's refusals of arguments into usage problems, and its warnings into single lines."""
    with warnings.catch_warnings():
        # They are the command's output, which PYTHONWARNINGS=ignore must not silence.
        for category in (UserWarning, RuntimeWarning):
            warnings.filterwarnings("default", category=category, module="robosim")
        warnings.showwarning = lambda message, *_, **__: complain(str(message), "warning")
        try:
            yield
        except ValueError as error:
            if isinstance(error, robosim.RobosimError):
                raise
            raise UsageProblem(str(error)) from None
