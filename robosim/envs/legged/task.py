"""The velocity task, and the parts that it has unless a user gives others."""

from collections.abc import Callable, Iterable
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from robosim.batch.simulation import BatchSimulation
from robosim.batch.variation import Variation
from robosim.collision.heights import scenery_of
from robosim.control.targets import Configuration
from robosim.envs.legged.rewards import Rewards, Term, chosen_terms
from robosim.envs.legged.senses import Senses
from robosim.envs.legged.stance import stance_of, with_servos
from robosim.envs.legged.state import VelocityState
from robosim.envs.options import EnvOptions, Reward
from robosim.envs.state import EnvState
from robosim.envs.task import Outcome, Task, shaped
from robosim.envs.timer import Flags
from robosim.geometry import ShapeKind
from robosim.geometry.terrain import Terrain
from robosim.model.variants.arguments import listed, within
from robosim.robot import Robot
from robosim.runtime.arguments import exactly, rows_of
from robosim.sim.simulation import Simulation
from robosim.spatial import Array, quaternion_product
from robosim.terrains import TerrainGrid

_COMMANDS = ((-1.0, -0.5, -1.0), (1.0, 0.5, 1.0))  # Forward and left in m/s, and turning in rad/s.
_SHARE_STANDING = 0.1
_SCAN = np.mgrid[-8:9, -5:6].reshape(2, -1).T / 10
_DT = 0.005
_SPIN_SCALE, _JOINT_SPEED_SCALE = 0.25, 0.05  # They bring observations to about ±1.
_EDGE = 1.0  # How near to the end of the terrain an episode goes on, in m.


class VelocityOptions(EnvOptions, total=False):
    terrain: TerrainGrid | None
    scan: ArrayLike | None
    command_range: ArrayLike
    gait: ArrayLike | None
    gait_period: float
    rewards: Rewards
    reward: Reward
    terminated: Term | None
    curriculum: Term | None


class VelocityTask(Task):
    """`levels` are the rows of the terrain in which the worlds are."""

    def __init__(
        self, robot: Robot, feet: Iterable[str], pose: Configuration | str, **given: Unpack[VelocityOptions]
    ) -> None:
        options: dict[str, Any] = dict(given)
        feet = listed(feet)
        self._stance = stance_of(robot, feet, pose)
        robot, self.terrain = with_servos(robot, self._stance), options.pop("terrain", None)
        if self.terrain is not None:
            if not isinstance(self.terrain, TerrainGrid):
                raise TypeError("terrain takes a robosim.terrains.TerrainGrid; attach any other ground to the robot")
            robot = robot.attach(self.terrain.ground, None)
            self._stance = stance_of(robot, feet, pose)
        scan = options.pop("scan", self.terrain and _SCAN)
        self._scan = np.zeros((0, 2)) if scan is None else rows_of("scan", scan, 2).reshape(-1, 2)
        self._command_range = exactly("command_range", options.pop("command_range", _COMMANDS), 2, 3)
        gait = options.pop("gait", None)
        self._lags = np.zeros(0) if gait is None else exactly("gait", gait, len(feet))
        self._gait_period = within("gait_period", options.pop("gait_period", self._stance.stride_time), 1e-3)
        self._curriculum = options.pop("curriculum", self._by_distance)
        if "reward" in options and "rewards" in options:
            raise ValueError("reward replaces all terms, so rewards would have no effect; give one of them")
        self._terms = chosen_terms(options.pop("rewards", {}))
        self._driven = [robot.joint(name) for name in dict.fromkeys(a.joint for a in robot.actuators) if name]
        usual: dict[str, Any] = {
            "reward": self._weighted_terms,
            "terminated": has_fallen,
            "truncated": self.terrain and self._is_at_the_edge,
            "observe": observation,
            "observe_critic": critic_observation,
            "observation_noise": 0.0 if "observe" in options else self._usual_noise(len(robot.actuators)),
            "start": self._near_standing,
            "goal": self._command,
            "goal_interval": (3.0, 8.0),
            "push": self._random_push,
            "push_interval": (4.0, 8.0),
            "action_pose": self._stance.q,
            "action_scale": 0.5,
            "action_limit": 3.0,
            "ground": not _has_floor(robot),
            "dt": _DT if robot.constraint_model == "rigid" else None,  # A soft file is tuned to its own step.
        }
        super().__init__(robot, **usual | options)

    def run_in(self, sim: Simulation | BatchSimulation, vary: Callable[..., Variation] | None = None) -> None:
        self._senses = Senses(sim, self._has_ground, self._stance, self._scan, self.period)
        self.levels, self._moves = np.zeros((2, len(np.atleast_2d(sim.q))), dtype=np.int64)
        super().run_in(sim, vary)

    def seed(self, world: int, random: np.random.Generator) -> None:
        """A seed settles all that follows, so the curriculum starts again."""
        super().seed(world, random)
        self.levels[world] = self._moves[world] = 0

    def usual_variation(self, random: np.random.Generator) -> Variation:
        base = str(self._stance.root.child)
        heaviest = max((self.robot.links[k] for k in self._stance.trunk), key=lambda link: link.mass, default=None)
        name = heaviest.name if heaviest and heaviest.mass > self.robot.link(base).mass else base
        return Variation(
            mass_scale={name: random.uniform(0.8, 1.3)},
            center_of_mass_shift={name: self._stance.height * random.uniform(-0.08, 0.08, 3)},
            friction_scale=random.uniform(0.5, 1.25),
            kp_scale=random.uniform(0.9, 1.1),
            kv_scale=random.uniform(0.8, 1.2) if any(a.bias[2] for a in self.robot.actuators) else None,
            motor_strength=random.uniform(0.9, 1.1),
        )

    def _began(self, mask: Flags) -> None:
        self._senses.set_down(mask)

    def _stepped(self) -> None:
        self._senses.measure(self._goals)

    def _state(self) -> VelocityState:
        fields = self._state_fields()
        fields["gait_phases"] = (fields["time"][..., None] / self._gait_period + self._lags) % 1.0
        return VelocityState(**fields, **self._senses.fields(fields["q"], fields["v"]))

    def _judged(self, state: EnvState, action: Array, diverged: Flags, is_running: Flags) -> Outcome:
        if self.terrain and self._curriculum:
            moves = shaped("curriculum", self._curriculum(state), self.leading)
            np.copyto(self._moves, np.rint(moves), casting="unsafe", where=is_running)
        return super()._judged(state, action, diverged, is_running)

    def _drawn_goal(self, random: np.random.Generator, world: int) -> Array:
        return exactly("the goal, which is the command,", super()._drawn_goal(random, world), 3)

    def _drawn_start(self, random: np.random.Generator, world: int) -> tuple[Array, Array]:
        """A start is drawn as for level ground, and then moved to its tile."""
        q, v = super()._drawn_start(random, world)
        if self.terrain:
            levels, kinds, _ = self.terrain.origins.shape
            level, self._moves[world] = max(self.levels[world] + self._moves[world], 0), 0
            # Those who master the last level go back to any, so that the easy ones are not forgotten.
            self.levels[world] = level if level < levels and self._curriculum else random.integers(levels)
            q[self._stance.root.q_index :][:3] += self.terrain.origins[self.levels[world], random.integers(kinds)]
        return q, v

    def _near_standing(self, random: np.random.Generator) -> Array:
        q, root = self._stance.q.copy(), self._stance.root.q_index
        for joint, offset in zip(self._driven, random.uniform(-0.1, 0.1, len(self._driven)), strict=True):
            q[joint.q_index] = min(max(q[joint.q_index] + offset, joint.lower), joint.upper)
        half = random.uniform(-np.pi, np.pi) / 2
        q[root : root + 2] += random.uniform(-0.5, 0.5, 2)
        q[root + 3 : root + 7] = quaternion_product(
            np.array([np.cos(half), 0, 0, np.sin(half)]), q[root + 3 : root + 7]
        )
        return q

    def _command(self, random: np.random.Generator) -> Array:
        return np.asarray(random.uniform(*self._command_range) * (random.random() >= _SHARE_STANDING))

    def _random_push(self, random: np.random.Generator) -> Configuration:
        return {self._stance.root.name: np.pad(random.uniform(-0.5, 0.5, 2), (0, 4))}

    def _weighted_terms(self, state: VelocityState, action: Array) -> dict[str, Array]:
        return {name: np.multiply(weight * self.period, term(state)) for name, (weight, term) in self._terms.items()}

    def _usual_noise(self, actions: int) -> Array:
        clock = 2 if self._lags.size else 0
        sizes = 0.1, 0.2 * _SPIN_SCALE, 0.05, 0.0, 0.01, 1.5 * _JOINT_SPEED_SCALE, 0.0, 0.02
        return np.repeat(sizes, (3, 3, 3, 3, len(self._driven), len(self._driven), actions + clock, len(self._scan)))

    def _is_at_the_edge(self, state: VelocityState) -> Any:
        root = self._stance.root.q_index
        return (abs(state.q[..., root : root + 2]) > np.divide(self.terrain.size, 2) - _EDGE).any(axis=-1)

    def _by_distance(self, state: VelocityState) -> ArrayLike:
        """Up for a robot that has left its tile, and down for one that came less than half as far as it was told."""
        reached, asked = np.linalg.norm([state.displacement, state.commanded_displacement], axis=-1)
        failed = (reached < asked / 2) | has_fallen(state)
        return np.where(reached > self.terrain.tile_size / 2, 1, np.where(failed, -1, 0))


def has_fallen(state: VelocityState) -> Flags:
    is_low = state.height < 0.4 * state.standing_height
    return np.asarray(state.trunk_contact | is_low | (state.projected_gravity[..., 2] > -0.5))


def observation(state: VelocityState) -> Array:
    base = [state.linear_velocity, _SPIN_SCALE * state.angular_velocity, state.projected_gravity]
    joints = [state.joint_positions, _JOINT_SPEED_SCALE * state.joint_velocities]
    angle = 2 * np.pi * state.gait_phases[..., :1]
    clock, scan = [np.sin(angle), np.cos(angle)], state.scan - state.standing_height
    return np.concatenate([*base, state.goal, *joints, state.action, *clock, scan], axis=-1)


def critic_observation(state: VelocityState) -> Array:
    loads = state.foot_forces[..., 2] / (9.81 * state.mass)
    feet = [state.foot_contact, state.air_time, state.foot_heights, loads]
    return np.concatenate([observation(state), state.height[..., None], *feet], axis=-1)


def _has_floor(robot: Robot) -> bool:
    shapes = (shape for link in scenery_of(robot)[0] for shape in link.collisions)
    return any(shape.kind is ShapeKind.PLANE or isinstance(shape.mesh, Terrain) for shape in shapes)
