"""What an environment asks of a robot, in a form that serves one world and many alike."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, Unpack

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from robosim.batch.simulation import BatchSimulation
from robosim.batch.variation import Variation, stacked
from robosim.collision.placement import above_ground
from robosim.control.targets import Configuration, configuration_from, rates_from
from robosim.description import JointType
from robosim.diagnostics import SimulationError
from robosim.dynamics.dynamics import Dynamics
from robosim.envs.actions import Actions
from robosim.envs.display import Display
from robosim.envs.options import EnvOptions, Measure, Reward, draw_of
from robosim.envs.state import EnvState
from robosim.envs.timer import Flags, Timer
from robosim.model.core import keyframe_named
from robosim.robot import Robot
from robosim.runtime.arguments import exactly, finite_array
from robosim.sim.running import steps_a_period
from robosim.sim.simulation import Simulation
from robosim.spatial import Array
from robosim.tables.settings import settings_for

Vector = NDArray[np.float32]

_USUAL_PERIOD = 0.02  # In s.
_LARGEST = float(np.finfo(np.float32).max)


class Outcome(NamedTuple):
    reward: Array
    terminated: Flags
    truncated: Flags
    info: dict[str, Any]


class Task:
    """A robot with its actions, observations and rewards, and the episode that each world of `sim` is in.

    `options` are those left for the simulation, which `run_in` then takes. Arrays and masks have its axis of worlds,
    or none. Each world draws from its own generator in `randoms`, so that none depends on another.
    """

    def __init__(self, robot: Robot, reward: Reward, terminated: Measure | None, **options: Unpack[EnvOptions]) -> None:
        self._reward, self._terminated, self._truncated = reward, terminated, options.pop("truncated", None)
        self._observe, self._observe_critic = options.pop("observe", None), options.pop("observe_critic", None)
        self._noise = finite_array("observation_noise", options.pop("observation_noise", 0.0))
        self._start, self._goal = draw_of(options.pop("start", None)), draw_of(options.pop("goal", None))
        self._push = draw_of(options.pop("push", None))
        goal_interval, push_interval = options.pop("goal_interval", None), options.pop("push_interval", None)
        self._intervals = goal_interval if self._goal else None, push_interval if self._push else None
        if self._push and push_interval is None:
            raise ValueError("push needs a push_interval: the time between two pushes, in s")
        shown = options.pop("render_mode", None), options.pop("camera", None), options.pop("render_size", (480, 360))
        rate, pose = options.pop("control_rate", None), options.pop("action_pose", None)
        scale, limit = options.pop("action_scale", None), options.pop("action_limit", 1.0)
        self.options: dict[str, Any] = dict(options)
        self.display, settings = Display(*shown, self.options), settings_for(robot, **self.options)
        self.robot = robot if robot.actuators else robot.with_drives("torque" if pose is None else "position")
        if not self.robot.actuators:
            raise ValueError(f"robot {robot.name!r} has no actuator, and no joint that could take one")
        self.steps = max(round(_USUAL_PERIOD / settings.dt), 1) if rate is None else steps_a_period(rate, settings.dt)
        self.period, self._has_ground = self.steps * settings.dt, settings.ground
        self.dynamics = Dynamics(self.robot, settings.gravity, ground=settings.ground)
        pose = keyframe_named(self.robot, pose).q if isinstance(pose, str) else pose
        self._pose = None if pose is None else configuration_from(self.robot, "action_pose", pose)
        self.actions = Actions(self.robot, self._pose, scale, limit)
        self._roots = {joint.name for joint in self.robot.joints if joint.type is JointType.FREE and settings.ground}
        self._usual_start = self._placed({})
        self.randoms: dict[int, np.random.Generator] = {}
        self._moment = 0  # Counts changes of the state.

    def run_in(self, sim: Simulation | BatchSimulation, vary: Callable[..., Variation] | None = None) -> None:
        """Take the simulation, and learn the shapes of goals and observations from one example."""
        self.sim, self._vary, self.leading = sim, draw_of(vary), sim.q.shape[:-1]
        self._goal_timer = Timer("goal_interval", self._intervals[0], self.period, self.leading)
        self._push_timer = Timer("push_interval", self._intervals[1], self.period, self.leading)
        goal = self._drawn_goal(np.random.default_rng(0), 0)
        self._goals, self._goal_shape = np.tile(goal, self.leading + (1,) * goal.ndim), goal.shape
        self._actions = np.zeros((2, *self.leading, len(self.robot.actuators)))  # The last, and the one before.
        sim.q, sim.v = self._drawn_start(np.random.default_rng(0), 0)
        self._began(np.ones(self.leading, dtype=bool))
        shape = self._observed(self._state()).shape[len(self.leading) :]
        if self._noise.shape not in ((), shape) or (self._noise < 0).any():
            raise ValueError(f"observation_noise takes one number or the shape {shape}, and nothing negative")
        self.observation_space = Box(-_LARGEST, _LARGEST, shape)
        self._chances = np.zeros(self.leading + shape)  # From 0 to 1, for the noise.
        sim.reset()

    def seed(self, world: int, random: np.random.Generator) -> None:
        self.randoms[world] = random

    def restart(self, mask: Flags) -> None:
        """Start a new episode in these worlds."""
        if not (randoms := [(self.randoms[world], world) for world in np.flatnonzero(mask).tolist()]):
            return
        q, v = map(np.array, zip(*(self._drawn_start(*each) for each in randoms), strict=True))
        for random, world in randoms:
            self._renew_goal(random, world)
            self._push_timer.restart(world, random)
            self._renew_noise(random, world)
        if isinstance(self.sim, BatchSimulation):
            variation = stacked([self._vary(*each) for each in randoms]) if self._vary else None
            self.sim.reset(mask, q, v, variation=variation)
        else:
            self.sim.reset()
            self.sim.q, self.sim.v = q[0], v[0]
        self._actions[:, mask] = 0.0
        self.sim.ctrl[mask] = self.actions.controls(np.zeros(len(self.robot.actuators)))
        self._began(mask)

    def step(self, action: ArrayLike, is_running: Flags) -> Outcome:
        """Hold the actions for one control period, and judge where that led. Other worlds' outcomes are empty."""
        action, sim, has_failed = self.actions.checked(action, *self.leading), self.sim, False
        sim.ctrl, self._actions[:] = self.actions.controls(action), (action, self._actions[0].copy())
        try:
            sim.step(self.steps)
        except SimulationError:
            if isinstance(sim, BatchSimulation):
                raise
            has_failed = True
        self._stepped()
        diverged = is_running & (sim.diverged if isinstance(sim, BatchSimulation) else has_failed)
        outcome = self._judged(self._state(), action, diverged, is_running)
        for world in self._goal_timer.advance(is_running):
            self._renew_goal(self.randoms[world], world)
        for world in self._push_timer.advance(is_running & ~diverged):
            self._give_push(self.randoms[world], world)
        for world in np.flatnonzero(is_running & self._noise.any()).tolist():
            self._renew_noise(self.randoms[world], world)
        return outcome

    def observe(self) -> tuple[Vector, dict[str, Any]]:
        """Return the observation, and an info with the critic's if there is one."""
        state, info = self._state(), {}
        if self._observe_critic:
            known = finite_array("what observe_critic returned", self._observe_critic(state))
            shape = self.leading + known.shape[len(self.leading) :]
            info["critic_observation"] = shaped("observe_critic", known, shape).astype(np.float32)
        seen = shaped("observe", self._observed(state), self._chances.shape)
        return (seen + self._noise * (2 * self._chances - 1)).astype(np.float32), info

    def _began(self, mask: Flags) -> None:
        """For a task with a memory of its own: these worlds have just been reset."""

    def _stepped(self) -> None:
        """Likewise: a control period has just passed."""

    def _state(self) -> EnvState:
        return EnvState(**self._state_fields())

    def _state_fields(self) -> dict[str, Any]:
        sim, (last, before) = self.sim, self._actions.copy()
        moment = self._moment = self._moment + 1

        def while_present() -> Simulation | BatchSimulation:
            if moment != self._moment:
                raise RuntimeError("this EnvState is of an earlier step; read its sensors before the next")
            return sim

        time = np.array(sim.times if isinstance(sim, BatchSimulation) else sim.time)
        fields = {"q": sim.q.copy(), "v": sim.v.copy(), "time": time, "goal": self._goals.copy(), "action": last}
        return fields | {"previous_action": before, "dynamics": self.dynamics, "_sim": while_present}

    def _judged(self, state: EnvState, action: Array, diverged: Flags, is_running: Flags) -> Outcome:
        terminated, truncated = (
            is_running & (shaped(name, measure(state) if measure else False, self.leading) != 0)
            for name, measure in (("terminated", self._terminated), ("truncated", self._truncated))
        )
        given, info = self._reward(state, action), dict[str, Any](diverged=diverged)
        if isinstance(given, Mapping):
            terms = {name: shaped(f"reward {name!r}", term, self.leading) * is_running for name, term in given.items()}
            given, info["reward_terms"] = sum(terms.values(), np.zeros(())), terms
        reward = np.where(is_running, shaped("reward", given, self.leading), 0.0)
        return Outcome(reward, terminated | diverged, truncated, info)

    def _drawn_start(self, random: np.random.Generator, world: int) -> tuple[Array, Array]:
        start = self._start(random, world) if self._start else {}
        q, v = start if isinstance(start, tuple) and not np.isscalar(start[0]) else (start, {})
        q = self._usual_start.copy() if isinstance(q, Mapping) and not q else self._placed(q)
        return q, rates_from(self.robot, "the start's v", v)

    def _placed(self, given: Configuration) -> Array:
        """Lift what would be in the ground, unless the start says where the free bases are."""
        q = configuration_from(self.robot, "the start", given, self._pose)
        if self._roots and isinstance(given, Mapping) and self._roots.isdisjoint(given):
            with suppress(ValueError):  # It has no shapes.
                return np.maximum(q, above_ground(self.robot, q, 0.0))
        return q

    def _drawn_goal(self, random: np.random.Generator, world: int) -> Array:
        return np.atleast_1d(finite_array("the goal", self._goal(random, world) if self._goal else ()))

    def _renew_goal(self, random: np.random.Generator, world: int) -> None:
        self._goals[self._index(world)] = exactly("the goal", self._drawn_goal(random, world), *self._goal_shape)
        self._goal_timer.restart(world, random)

    def _give_push(self, random: np.random.Generator, world: int) -> None:
        if self._push:
            self.sim.v[self._index(world)] += rates_from(self.robot, "the push", self._push(random, world))
        self._push_timer.restart(world, random)

    def _renew_noise(self, random: np.random.Generator, world: int) -> None:
        if self._noise.ndim or self._noise:
            self._chances[self._index(world)] = random.random(self.observation_space.shape)

    def _index(self, world: int) -> tuple[int, ...]:
        return (world,) if self.leading else ()

    def _observed(self, state: EnvState) -> Array:
        if self._observe is None:
            return np.concatenate([state.q, state.v, state.goal.reshape(*self.leading, -1)], axis=-1)
        return finite_array("what observe returned", self._observe(state))


def shaped(function: str, given: ArrayLike, shape: tuple[int, ...]) -> Array:
    values = finite_array(f"what {function} returned", given)
    if values.shape not in (shape, ()):
        raise ValueError(
            f"{function} must return the shape {shape}, not {values.shape}; "
            "index the state as q[..., i] and sum with axis=-1, so that it serves any number of worlds"
        )
    return np.full(shape, values)
