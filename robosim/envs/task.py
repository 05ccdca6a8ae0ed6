"""What an environment asks of a robot, in a form that serves one world and many alike."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, Literal, TypeVar, Unpack

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from robosim.batch.simulation import BatchSimulation
from robosim.collision.placement import above_ground
from robosim.control.targets import Configuration, configuration_from, rates_from
from robosim.description import JointType
from robosim.dynamics.dynamics import Dynamics
from robosim.envs.actions import Actions
from robosim.envs.state import EnvState
from robosim.model.core import keyframe_named
from robosim.robot import Robot
from robosim.runtime.arguments import exactly, finite_array
from robosim.sim.running import steps_a_period
from robosim.sim.simulation import Simulation
from robosim.spatial import Array
from robosim.tables.settings import SimulationOptions, settings_for

Vector = NDArray[np.float32]
_Drawn = TypeVar("_Drawn")

RENDER_MODES = ["rgb_array"]
_USUAL_PERIOD = 0.02  # In s.
_LARGEST = float(np.finfo(np.float32).max)


Reward = Callable[[EnvState, Array], ArrayLike]
Measure = Callable[[EnvState], ArrayLike]


class EnvOptions(SimulationOptions, total=False):
    observe: Measure | None
    start: Callable[..., Any] | None
    goal: Callable[..., ArrayLike] | None
    action_pose: Configuration | str | None
    action_scale: ArrayLike | None
    control_rate: float | None
    render_mode: Literal["rgb_array"] | None
    camera: str | ArrayLike | None
    render_size: tuple[int, int]


def for_each_world(draw: Callable[..., _Drawn]) -> Callable[[np.random.Generator, int], _Drawn]:
    """Hand a function the index of its world too, if it has a parameter named `world`."""
    with suppress(TypeError, ValueError):  # Some built-in functions have no signature.
        if "world" in inspect.signature(draw).parameters:
            return lambda random, world: draw(random, world=world)
    return lambda random, world: draw(random)


class Task:
    """A robot with its actions, observations and rewards. `options` are those left for the simulation."""

    def __init__(self, robot: Robot, reward: Reward, terminated: Measure | None, **options: Unpack[EnvOptions]) -> None:
        self._reward, self._terminated, self._observe = reward, terminated, options.pop("observe", None)
        self._start = for_each_world(options.pop("start", None) or (lambda random: {}))
        self._goal = for_each_world(options.pop("goal", None) or (lambda random: ()))
        self.render_mode, self.camera = options.pop("render_mode", None), options.pop("camera", None)
        self.render_size = options.pop("render_size", (480, 360))
        if self.render_mode not in (None, *RENDER_MODES):
            raise ValueError(f"there is no render_mode {self.render_mode!r}; use 'rgb_array', or robosim.Viewer")
        rate, pose, scale = (
            options.pop("control_rate", None),
            options.pop("action_pose", None),
            options.pop("action_scale", None),
        )
        self.options: dict[str, Any] = dict(options)
        settings = settings_for(robot, **self.options)
        self.robot = robot if robot.actuators else robot.with_drives("torque" if pose is None else "position")
        if not self.robot.actuators:
            raise ValueError(f"robot {robot.name!r} has no actuator, and no joint that could take one")
        self.steps = max(round(_USUAL_PERIOD / settings.dt), 1) if rate is None else steps_a_period(rate, settings.dt)
        self.dynamics = Dynamics(self.robot, settings.gravity, ground=settings.ground)
        pose = keyframe_named(self.robot, pose).q if isinstance(pose, str) else pose
        self._pose = None if pose is None else configuration_from(self.robot, "action_pose", pose)
        self.actions = Actions(self.robot, self._pose, scale)
        self._roots = {joint.name for joint in self.robot.joints if joint.type is JointType.FREE and settings.ground}
        self._usual_start = self._placed({})
        self.goal_shape = self._drawn_goal(np.random.default_rng(0), 0).shape
        (q, v, goal), still = self.drawn(np.random.default_rng(0), 0), np.zeros(len(self.robot.actuators))

        @cache
        def at_the_start() -> Simulation:
            sim = Simulation(self.robot, **self.options)
            sim.q, sim.v = q, v
            return sim

        example = self._observed(EnvState(q, v, np.zeros(()), goal, self.dynamics, still, still, at_the_start))
        self.observation_space = Box(-_LARGEST, _LARGEST, example.shape)
        self.moment = 0  # Counts resets and steps.

    def drawn(self, random: np.random.Generator, world: int) -> tuple[Array, Array, Array]:
        """Return an episode's first `q` and `v`, and its goal."""
        start = self._start(random, world)
        q, v = start if isinstance(start, tuple) and not np.isscalar(start[0]) else (start, {})
        goal = exactly("the goal", self._drawn_goal(random, world), *self.goal_shape)
        q = self._usual_start if isinstance(q, Mapping) and not q else self._placed(q)
        return q, rates_from(self.robot, "the start's v", v), goal

    def state(self, sim: Simulation | BatchSimulation, time: ArrayLike, goal: Array, actions: Array) -> EnvState:
        """Return the present state. `actions` holds the last and the one before."""
        moment = self.moment = self.moment + 1

        def while_present() -> Simulation | BatchSimulation:
            if moment != self.moment:
                raise RuntimeError("this EnvState is of an earlier step; read its sensors before the next")
            return sim

        last, before = actions.copy()
        return EnvState(
            sim.q.copy(), sim.v.copy(), np.array(time), goal.copy(), self.dynamics, last, before, while_present
        )

    def _placed(self, given: Configuration) -> Array:
        """Lift what would be in the ground, unless the start says where the free bases are."""
        q = configuration_from(self.robot, "the start", given, self._pose)
        if self._roots and isinstance(given, Mapping) and self._roots.isdisjoint(given):
            with suppress(ValueError):  # It has no shapes.
                return np.maximum(q, above_ground(self.robot, q, 0.0))
        return q

    def observation(self, state: EnvState) -> Vector:
        observed = _shaped("observe", self._observed(state), (*state.time.shape, *self.observation_space.shape))
        return observed.astype(np.float32)

    def outcome(self, state: EnvState, action: Array) -> tuple[Array, NDArray[np.bool_]]:
        """Return each world's reward, and whether its episode is over."""
        ended = False if self._terminated is None else self._terminated(state)
        reward = _shaped("reward", self._reward(state, action), state.time.shape)
        return reward, _shaped("terminated", ended, state.time.shape) != 0

    def _drawn_goal(self, random: np.random.Generator, world: int) -> Array:
        return np.atleast_1d(finite_array("the goal", self._goal(random, world)))

    def _observed(self, state: EnvState) -> Array:
        if self._observe is None:
            return np.concatenate([state.q, state.v, state.goal.reshape(*state.time.shape, -1)], axis=-1)
        return finite_array("what observe returned", self._observe(state))


def _shaped(function: str, given: ArrayLike, shape: tuple[int, ...]) -> Array:
    values = finite_array(f"what {function} returned", given)
    if values.shape not in (shape, ()):
        raise ValueError(
            f"{function} must return the shape {shape}, not {values.shape}; "
            "index the state as q[..., i] and sum with axis=-1, so that it serves any number of worlds"
        )
    return np.full(shape, values)
