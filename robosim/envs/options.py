"""The keywords of environments, and the functions that users give in them."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from robosim.control.targets import Configuration
from robosim.envs.display import RenderMode
from robosim.envs.state import EnvState
from robosim.spatial import Array
from robosim.tables.settings import SimulationOptions

_Drawn = TypeVar("_Drawn")

Reward = Callable[[EnvState, Array], ArrayLike | Mapping[str, ArrayLike]]
Measure = Callable[[EnvState], ArrayLike]


class EnvOptions(SimulationOptions, total=False):
    observe: Measure | None
    observe_critic: Measure | None
    observation_noise: ArrayLike
    truncated: Measure | None
    start: Callable[..., Any] | None
    goal: Callable[..., ArrayLike] | None
    goal_interval: ArrayLike | None
    push: Callable[..., Configuration] | None
    push_interval: ArrayLike | None
    action_pose: Configuration | str | None
    action_scale: ArrayLike | None
    action_limit: float
    control_rate: float | None
    render_mode: RenderMode | None
    camera: str | ArrayLike | None
    render_size: tuple[int, int]


def draw_of(draw: Callable[..., _Drawn] | None) -> Callable[[np.random.Generator, int], _Drawn] | None:
    """Hand a function of a generator the index of its world too, if it has a parameter named `world`."""
    if draw is None:
        return None
    with suppress(TypeError, ValueError):  # Some built-in functions have no signature.
        if "world" in inspect.signature(draw).parameters:
            return partial(_with_world, draw)
    return partial(_without_world, draw)


def _with_world(draw: Callable[..., Any], random: np.random.Generator, world: int) -> Any:
    return draw(random, world=world)


def _without_world(draw: Callable[..., Any], random: np.random.Generator, world: int) -> Any:
    return draw(random)
