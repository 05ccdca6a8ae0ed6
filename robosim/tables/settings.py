"""The options of a simulation, checked and completed from the robot's file."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike

from robosim.description.document import TIMESTEP
from robosim.model.core import description_of
from robosim.robot import Robot, checked_robot
from robosim.tables.solver_constants import MAX_ITERATIONS, TOLERANCE

EARTH = (0.0, 0.0, -9.81)
FEATURES = ("contacts", "limits", "friction", "equalities")
CONSTRAINT_MODELS = ("rigid", "soft")


class SimulationOptions(TypedDict, total=False):
    """The keywords that `Simulation` takes, for functions that pass them on."""

    dt: float | None
    integrator: str | None
    gravity: ArrayLike | None
    ground: bool
    disable: Iterable[str]
    self_collision: bool | None
    sleeping: bool
    tolerance: float
    max_iterations: int
    constraint_model: str | None


@dataclass(frozen=True, slots=True)
class Settings:
    dt: float = TIMESTEP
    uses_rk4: bool = False
    gravity: tuple[float, float, float] = EARTH
    ground: bool = False
    disabled: frozenset[str] = frozenset()
    self_collision: bool | None = None
    sleeping: bool = False
    tolerance: float = TOLERANCE
    max_iterations: int = MAX_ITERATIONS
    is_soft: bool = False


def gravity_for(robot: Robot, gravity: ArrayLike | None) -> tuple[float, float, float]:
    if gravity is None:
        return description_of(robot).options.gravity or EARTH
    vector = np.asarray(gravity, dtype=np.float64)
    if vector.shape != (3,) or not np.isfinite(vector).all():
        raise ValueError(f"gravity takes three finite numbers in m/s², not {gravity!r}")
    return vector[0].item(), vector[1].item(), vector[2].item()


def settings_for(
    robot: Robot,
    dt: float | None = None,
    integrator: str | None = None,
    gravity: ArrayLike | None = None,
    ground: bool = False,
    disable: Iterable[str] = (),
    self_collision: bool | None = None,
    sleeping: bool = False,
    tolerance: float = TOLERANCE,
    max_iterations: int = MAX_ITERATIONS,
    constraint_model: str | None = None,
) -> Settings:
    checked_robot(robot)
    options = description_of(robot).options
    step = float((options.timestep or TIMESTEP) if dt is None else dt)
    if not 0 < step < math.inf:
        raise ValueError(f"dt must be a positive number of seconds, not {step!r}")
    if integrator not in (None, "rk4"):
        raise ValueError(f"integrator must be None or 'rk4', not {integrator!r}")
    disabled = frozenset([disable] if isinstance(disable, str) else disable)
    if unknown := sorted(map(repr, disabled - set(FEATURES))):
        raise ValueError(f"cannot disable {', '.join(unknown)}; the choices are {', '.join(FEATURES)}")
    # Asking for a ground overrules a file that switches contacts off.
    disabled |= options.disabled - ({"contacts"} if ground else set())
    if not 0 < tolerance < math.inf:
        raise ValueError(f"tolerance must be a positive number of m/s, not {tolerance!r}")
    if not (0 < max_iterations < 2**31 and max_iterations == int(max_iterations)):
        raise ValueError(f"max_iterations must be a whole number above zero, not {max_iterations!r}")
    if (model := options.constraint_model if constraint_model is None else constraint_model) not in CONSTRAINT_MODELS:
        raise ValueError(f"constraint_model must be None, 'rigid' or 'soft', not {model!r}")
    physics = step, integrator == "rk4", gravity_for(robot, gravity), bool(ground), disabled, self_collision
    return Settings(*physics, bool(sleeping), float(tolerance), int(max_iterations), model == "soft")


def options_of(settings: Settings) -> SimulationOptions:
    """Undo `settings_for`."""
    return {
        "dt": settings.dt,
        "integrator": "rk4" if settings.uses_rk4 else None,
        "gravity": settings.gravity,
        "ground": settings.ground,
        "disable": settings.disabled,
        "self_collision": settings.self_collision,
        "sleeping": settings.sleeping,
        "tolerance": settings.tolerance,
        "max_iterations": settings.max_iterations,
        "constraint_model": CONSTRAINT_MODELS[settings.is_soft],
    }
