"""The arguments that say how to simulate."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

import robosim
from robosim.formats.input_limits import MAGNITUDE
from robosim_cli.options import pairs
from robosim_cli.terminal import UsageProblem, complain

if TYPE_CHECKING:
    from robosim.tables.settings import SimulationOptions


class Integrator(StrEnum):
    DEFAULT = "default"
    RK4 = "rk4"


class Model(StrEnum):
    RIGID = "rigid"
    SOFT = "soft"


class Feature(StrEnum):
    CONTACTS = "contacts"
    LIMITS = "limits"
    FRICTION = "friction"
    EQUALITIES = "equalities"


VARIABLES = (
    "q.JOINT, v.JOINT, tau.JOINT, ctrl.ACTUATOR, mass_scale[.LINK], damping[.JOINT], joint_friction[.JOINT], "
    "friction_scale or gravity"
)

Steps = Annotated[int | None, typer.Option(min=0, metavar="N", help="How many steps to take.")]
Duration = Annotated[float | None, typer.Option(metavar="S", help="How long to simulate. Default: 1 s.")]
Dt = Annotated[
    float | None, typer.Option(metavar="S", help="The length of a step. Default: the file's, else 0.001 (MJCF: 0.002).")
]
Method = Annotated[Integrator | None, typer.Option(help="rk4 is slower, and far more exact for smooth motion.")]
Gravity = Annotated[str | None, typer.Option(metavar="X,Y,Z", help="In m/s². Default: the file's, else 0,0,-9.81.")]
Ground = Annotated[
    bool | None,
    typer.Option("--ground/--no-ground", help="Add a floor at z = 0. With --floating, start just above it."),
]
ConstraintModel = Annotated[
    Model | None,
    typer.Option(help="How contacts, limits and loops hold. Default: soft if the file has a solref or solimp."),
]
Disable = Annotated[list[Feature] | None, typer.Option(help="Leave this out. May be repeated.")]
SelfCollision = Annotated[
    bool | None,
    typer.Option("--self-collision/--no-self-collision", help="Default: off for a URDF, and as an MJCF file says."),
]
Keyframe = Annotated[str | None, typer.Option(metavar="NAME", help="Start from one of the file's keyframes.")]
Set = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="JOINT=VALUE",
        help="Start a joint here, in rad or m. Loops and mimics follow. May be repeated.",
    ),
]
Hold = Annotated[bool, typer.Option("--hold", help="Hold the joints where they start, with position drives.")]
Target = Annotated[
    list[str] | None,
    typer.Option(metavar="JOINT=VALUE", help="Drive a joint to here, and hold the others. May be repeated."),
]
Controls = Annotated[
    list[str] | None, typer.Option("--ctrl", metavar="ACTUATOR=VALUE", help="Set a control. May be repeated.")
]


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


def simulation_options(
    dt: float | None,
    integrator: Integrator | None,
    gravity: str | None,
    ground: bool | None,
    disable: list[Feature] | None,
    self_collision: bool | None,
    constraint_model: Model | None,
) -> "SimulationOptions":
    """Return only the options that were given, so that a resumed run can take the others from its state."""
    options: SimulationOptions = {}
    if dt is not None:
        options["dt"] = dt
    if integrator is not None:
        options["integrator"] = None if integrator is Integrator.DEFAULT else integrator.value
    if gravity is not None:
        options["gravity"] = numbers("--gravity", gravity)
    if ground is not None:
        options["ground"] = ground
    if disable:
        options["disable"] = [feature.value for feature in disable]
    if self_collision is not None:
        options["self_collision"] = self_collision
    if constraint_model is not None:
        options["constraint_model"] = constraint_model.value
    return options


def step_count(steps: int | None, duration: float | None, dt: float) -> int:
    if steps is not None and duration is not None:
        raise UsageProblem("give --steps or --duration, not both")
    count = (1.0 if duration is None else duration) / dt if steps is None else steps
    if not 0 <= count < 2**53:
        raise UsageProblem("--duration must be zero or more seconds, and the run less than 2**53 steps")
    if count and not round(count):
        raise UsageProblem(f"the duration is less than half a step of {dt:g} s; give a smaller --dt")
    return round(count)


@contextmanager
def plain_messages() -> Iterator[None]:
    """Turn the library's refusals of arguments into usage problems, and its warnings into single lines."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: complain(str(message), "warning")
        try:
            yield
        except ValueError as error:
            if isinstance(error, robosim.RobosimError):
                raise
            raise UsageProblem(str(error)) from None
