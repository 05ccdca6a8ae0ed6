"""One world on one machine: stepping it, and looking one step ahead."""

import ctypes
import threading
from functools import cached_property
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from robosim.collision.contact import Contact
from robosim.collision.probe import link_name, links_of_contacts
from robosim.diagnostics import SimulationError
from robosim.kernels.machine import Machine
from robosim.kernels.queries.observations import observe
from robosim.kernels.records.mechanism import Actuator, Dof, Mechanism
from robosim.kernels.stepping.driver import preview_step, run_alone
from robosim.kernels.stepping.step import HIGHEST_SPEED
from robosim.runtime.arguments import check_mocap, check_quaternions, finite_array
from robosim.sim.pieces import HISTORY, INPUTS, Piece
from robosim.sim.statistics import Tally
from robosim.spatial import Array
from robosim.tables.build import Flattened
from robosim.tables.refusals import UnusableError
from robosim.tables.settings import Settings

# Python sees Ctrl-C only between compiled calls, so a long one is cut into slices of about this many seconds.
_SLICE = 0.02
_FIRST_SLICE_STEPS = 16
# Converting its arguments is a tenth of a small robot's step, so the usual ones are kept ready.
_FEW = 64
_COUNTS = tuple(map(ctypes.c_int64, range(_FEW)))


class Stepper:
    """Whoever runs the machine or reads its records holds `lock`: a step moves and frees that memory."""

    def __init__(self, flat: Flattened, settings: Settings) -> None:
        self.flat, self.settings, self.robot = flat, settings, flat.robot
        self.lock = threading.RLock()
        self.machine = Machine(flat.tables)
        self.inputs = {name: piece.of(self.machine)[0, :, 0] for name, piece in INPUTS.items()}
        self.history = {name: piece.of(self.machine)[..., 0] for name, piece in HISTORY.items()}
        self.mocap, self.own_frames = self.history["mocap"].reshape(-1, 7), self.history["cycle_frame"].copy()
        self.start_time = 0.0
        self.slice_steps = _FIRST_SLICE_STEPS
        self._steps = self.history["steps"][0]
        self._run = self.machine.entry(run_alone)
        self._address = ctypes.c_void_p(self.machine.address)
        self.tally = Tally(self.machine, flat.tree)

    @property
    def time(self) -> float:
        return self.start_time + float(self._steps.item()) * self.settings.dt

    @property
    def steps_taken(self) -> int:
        return int(self._steps.item())

    @property
    def has_own_switches(self) -> bool:
        """Whether every cycle and coupling is on, and as the robot has it."""
        if not (self.own_frames.size or self.history["coupling_off"].size):
            return True
        is_any_off = self.history["cycle_off"].any() or self.history["coupling_off"].any()
        return not is_any_off and np.array_equal(self.history["cycle_frame"], self.own_frames)

    @cached_property
    def control_indices(self) -> NDArray[np.int64]:
        """The place in `ctrl` of each of the machine's actuators."""
        return np.array(self.machine.records(Actuator)["control_index"])

    def set_time(self, time: float) -> None:
        self._steps[:], self.start_time = 0.0, time

    def advance(self, steps: int) -> None:
        try:
            while steps > self.slice_steps:
                start, taken = perf_counter(), self.slice_steps
                self.advance_briefly(taken)
                self.machine.assign(keeps_sums=True)
                steps -= taken
                self.slice_steps = max(1, min(4 * taken, int(taken * _SLICE / (perf_counter() - start + 1e-9))))
            self.advance_briefly(steps)
        finally:
            self.machine.assign(keeps_sums=False)

    def advance_briefly(self, steps: int) -> None:
        if self._run(self._address, _COUNTS[steps] if steps < _FEW else steps):
            self._attend()

    def _attend(self) -> None:
        world = self.machine.world
        while world["is_full"]:
            self.machine.grow()
            self.machine.assign(keeps_sums=True)
            self._run(self.machine.address, int(world["last_step"] - world["first_step"]))
            self.machine.assign(keeps_sums=False)
        if world["has_diverged"].any():
            world["has_diverged"] = 0.0
            self.check_inputs()
            raise SimulationError(self._account_of_divergence())
        self.tally.tell_news(self.start_time, self.time)

    def check_inputs(self) -> None:
        """Raise if something that was written in place cannot be used."""
        try:
            for name, values in self.inputs.items():
                if not np.isfinite(values).all():
                    finite_array(f"{self._owner(name, int(np.argmin(np.isfinite(values))))}: {name}", values)
            check_quaternions(self.robot, self.inputs["q"])
            check_mocap(self.mocap)
        except ValueError as error:
            raise UnusableError(f"at t = {self.time:.6g} s, {error}") from None

    def _owner(self, name: str, index: int) -> str:
        if name == "ctrl":
            return f"actuator {self.robot.actuators[index].name!r}"
        ends = [(joint.q_index + joint.nq if name == "q" else joint.v_index + joint.nv) for joint in self.robot.joints]
        return f"joint {self.robot.joints[int(np.searchsorted(ends, index, side='right'))].name!r}"

    def _account_of_divergence(self) -> str:
        dofs = self.machine.records(Dof)
        planned, before = np.abs(dofs["next_speed"][:, 0, 0]), np.abs(self.inputs["v"][dofs["v_index"]])
        inverse_inertia = dofs["inverse_inertia"][:, 0, 0]
        is_singular = ~((inverse_inertia > 0) & (inverse_inertia < np.inf))
        if is_singular.any():
            culprit, advice = np.flatnonzero(is_singular)[-1], "in this pose the joint moves no inertia of its own"
        else:
            blame = np.where(np.isfinite(planned), planned, HIGHEST_SPEED * (1 + before.clip(max=1e200)))
            culprit, advice = np.argmax(blame), "try a smaller dt, lower gains, or implicit drives (with_drives)"
        joint = self._owner("v", int(dofs["v_index"][culprit]))
        return f"the simulation diverged at t = {self.time:.6g} s, at {joint}; the last good state is kept; {advice}"

    def preview(self, senses: bool = False) -> None:
        """Plan the next step, with everything awake, and leave the state as it is."""
        self.check_inputs()
        machine, mechanisms = self.machine, self.machine.records(Mechanism)
        saved = [array.copy() for array in self.history.values()]
        reported, machine.world["reports_forces"] = machine.world["reports_forces"], True
        mechanisms["sleep_group"] = 0.0
        start_depth = machine.scene["start_depth"].copy()
        sensed, machine.world["senses"] = machine.world["senses"], senses and bool(self.robot.sensors)
        machine.run(preview_step)
        machine.world["senses"] = sensed
        machine.scene["start_depth"] = start_depth
        for array, before in zip(self.history.values(), saved, strict=True):
            array[...] = before
        machine.world["reports_forces"], machine.world["is_fresh"] = reported, True

    def by_dof(self, field: str) -> Array:
        """Return a scalar field of the dofs in the order of `v`."""
        dofs, values = self.machine.records(Dof), np.empty(self.robot.nv)
        values[dofs["v_index"]] = dofs[field].reshape(-1)
        return values

    def read(self, piece: Piece) -> Array:
        return piece.of(self.machine).flatten()

    def observed(self, field: str) -> float:
        self.machine.run(observe)
        return float(self.machine.world[field].item())

    def previewed_contacts(self) -> list[Contact]:
        found = self.machine.contacts()
        pushes = (found["impulse"] + found["spent"]).any(axis=(1, 2))
        found = found[pushes | (found["gap"].ravel() < 0.5 * found["slop"])]
        position, normal, twist = (found[name][..., 0] for name in ("position", "normal", "twist"))
        impulse = (found["impulse"] + found["spent"])[..., 0]
        contacts, dt = [], self.settings.dt
        for index, (first, second) in enumerate(links_of_contacts(self.machine, found)):
            # The world, or else the earlier link, always comes first.
            names = link_name(self.robot, min(first, second)), link_name(self.robot, max(first, second))
            sign, depth = 1.0 if first < second else -1.0, max(0.0, -found["gap"][index].item())
            vectors = position[index], sign * normal[index], sign * impulse[index] / dt, sign * twist[index] / dt
            contacts.append(Contact(names, *vectors, depth))
        return contacts
