"""A controller's records for one simulation, on which its kernels work."""

import ctypes
from collections.abc import Iterable
from typing import Any

import numpy as np

from robosim.collision.probe import Probe
from robosim.collision.proximity import proximity_of
from robosim.control.motors import Motors
from robosim.control.plant import Plant
from robosim.control.servos import servos_of
from robosim.control.support import Support
from robosim.dynamics.dynamics import Dynamics
from robosim.kernels.control.driver import control
from robosim.kernels.language import ONE_WORLD, Stage, address_of
from robosim.kernels.math.matrices import Arena
from robosim.kernels.records.control import Controller
from robosim.kernels.structs import Struct
from robosim.kernels.workspace import Workspace
from robosim.model.cache import kept_with
from robosim.model.core import mocaps_of
from robosim.robot import Robot
from robosim.sim.simulation import Simulation
from robosim.spatial import Array
from robosim.tables.build import for_control
from robosim.tables.members import ties_of
from robosim.tables.tree import tree_of

_MOST_MATRICES, _MOST_VECTORS = 48, 160  # That one call of any controller makes.


class Binding:
    """Whoever uses it holds the simulation's lock. `start` is `q` at the first call."""

    def __init__(self, sim: Simulation, robot: Robot, motors: Motors, law: Stage[Any, Any]) -> None:
        ours, theirs = ([joint.nv for joint in each.joints if joint.nv] for each in (robot, sim.robot))
        if ours != theirs:
            raise ValueError(f"this controller is for {robot!r}, but the simulation is of {sim.robot!r}")
        gravity, disabled, count = sim._model.settings.gravity, sim._model.settings.disabled, len(motors.dofs)
        flat = kept_with(robot, ("control", gravity), lambda: for_control(robot, gravity))
        self.sim, self.start, self.dynamics, self.motors = sim, sim.q.copy(), Dynamics(robot, gravity), motors
        self.seen: dict[str, object] = {}  # The options as they were when they were last written.
        self.motion: object = None
        self.delay, self.has_mocaps = 0.0, sim.mocap.size > 0
        self._model, self._mechanisms = Workspace(flat.tables), kept_with(robot, "ties", lambda: _mechanisms_of(robot))
        self._probe: Probe | None = None
        self._support: Support | None = None
        friction = np.array([joint.friction for joint in robot.joints for _ in range(joint.nv)])
        tendons = [t for t in robot.tendons if (t.damping or t.friction) and ("Coordinate", t.name) in flat.named]
        self.struct = Struct(
            Controller,
            sim=sim._workspace,
            model=self._model,
            law=address_of(law, ONE_WORLD, flat.tables),
            dofs=motors.dofs,
            least=motors.least,
            most=motors.most,
            strength=motors.strength,
            are_redundant=motors.are_redundant,
            has_friction="friction" not in disabled and (friction.any() or any(t.friction for t in tendons)),
            friction=friction,
            tendons=[flat.named["Coordinate", tendon.name] for tendon in tendons],
            tendon_damping=[tendon.damping for tendon in tendons],
            tendon_friction=[tendon.friction for tendon in tendons],
            sparse_mass=np.zeros((flat.tables.values("Dof", "depth") + 1).sum()),
            mass=np.zeros((robot.nv, robot.nv)),
            expected_speeds=np.zeros(count),
            load=np.zeros(count),
        )
        if servos := servos_of(sim, motors.dofs):
            self.struct.set(servos=servos, has_servos=True)
        self.call, self.address = self._model.entry(control), ctypes.c_void_p(self.struct.address)
        self._lay_out()

    def add_probe(self, robot: Robot, has_ground: bool) -> Probe:
        self._probe = Probe(proximity_of(robot, has_ground).probe.flat)
        self.struct.set(probe=self._probe.workspace, has_probe=True)
        return self._probe

    def add_support(self, support: Support, spared: Iterable[int] = ()) -> None:
        """Let the ground carry the free bases. What touches the `spared` links is left out."""
        sim, self._support = self.sim, support
        probe = self.add_probe(sim.robot, sim._model.settings.ground) if sim._workspace["has_contacts"] else None
        self.struct.set(support=support.attached(probe, spared), has_support=True)

    def follow_mocaps(self) -> None:
        if self.seen.get("mocap") != (poses := self.sim.mocap.tobytes()):
            self.seen["mocap"], shifts = poses, mocaps_of(self.sim.robot).shifts(self.sim.mocap)[:-1]
            for workspace in (self._model, *([self._probe.workspace] if self._probe else [])):
                if workspace.tables.counts.get("Mocap") == len(shifts):
                    workspace.shift_mocaps(shifts)

    def make_room(self) -> None:
        """Grow whatever ran out, and take in the loose things on which the robot now stands."""
        for workspace in (self.sim._workspace, *([self._probe.workspace] if self._probe else [])):
            if workspace["is_full"]:
                return workspace.grow()
        if self._support:
            self._support.take_in()
        return self._lay_out()

    def _lay_out(self) -> None:
        motors, support, size = self.motors, self._support, len(self._mechanisms)
        is_moving = np.isin(self._mechanisms, self._mechanisms[[*motors.dofs, *(support.dofs if support else ())]])
        plant = Plant(self.dynamics, motors, self.sim._model.settings.disabled, is_moving)
        self.plant, is_moving[motors.held] = plant, False
        self.struct.set(is_moving=is_moving, is_curved=plant.is_curved)
        if not plant.is_curved:
            N, is_direct = _simplest(plant.motions(self.start, np.zeros(size))[0], motors)
            self.struct.set(motions=N, basis=N.T, motor_motions=N[motors.dofs], is_direct=is_direct)
            self.struct.set(offset=np.zeros(size), sharing=plant.carrying(self.start, np.eye(size)).T)
        height = 4 + max(int(is_moving.sum()), 6, support.edge_count if support else 0)
        width, arena = max(height, size + 4), Struct(Arena)
        vectors = _MOST_VECTORS + len(self.struct["tendons"])
        arena.reserve("numbers", (_MOST_MATRICES * height + vectors) * width)
        arena.reserve("rows", _MOST_MATRICES * width)
        self.struct.set(arena=arena)


def _mechanisms_of(robot: Robot) -> Any:
    """Return for each dof the number of its tree, with those that are tied to it."""
    tree = tree_of(robot, ties_of(robot, True))
    return np.array([tree.mechanism_of_body[tree.body_of_link[j.index]] for j in robot.joints for _ in range(j.nv)])


def _simplest(N: Array, motors: Motors) -> tuple[Array, bool]:
    """Return a basis of the same motions, and whether its coordinates are just those of the motors."""
    if N.shape[1] != len(motors.dofs) or np.linalg.cond(N[motors.dofs]) > 1e6:
        return N if N.size else np.zeros((len(N), 1)), False
    N = N @ np.linalg.inv(N[motors.dofs])
    N[motors.dofs] = np.eye(len(motors.dofs))
    return N * (np.abs(N) > 1e-13), True
