"""A recorded run of one simulation, with a controller at its own rate."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from robosim.collision.contact import Contact
from robosim.kernels.control.driver import run_controlled
from robosim.kernels.structs import Struct
from robosim.kernels.workspace import Copy
from robosim.sim.core import Core
from robosim.sim.fields import RECORDED
from robosim.trajectory import recording
from robosim.trajectory.trajectory import Trajectory, names_of

Controller = Callable[[Any], object]


class CompiledController(ABC):
    """One with which a run can take many steps without Python."""

    @abstractmethod
    def _record_for(self, sim: object) -> Struct | None:
        """Return the record on which the kernels can go on from its last call, if they can."""


def steps_a_period(control_rate: float | None, dt: float) -> int:
    if control_rate is None:
        return 1
    steps = 1 / (control_rate * dt) if 1e-18 < control_rate * dt < math.inf else 0.0
    if round(steps) < 1 or abs(steps - round(steps)) > 1e-6 * steps:
        raise ValueError(
            f"control_rate must be the physics rate, {1 / dt:g} Hz, over a whole number, not {control_rate!r}"
        )
    return round(steps)


class Run:
    """Connects frames to a simulation's workspace on entering, and takes them off on leaving."""

    def __init__(self, sim: Core, steps: int, every: int, wanted: frozenset[str]) -> None:
        self._sim, self._steps, self._every, self._wanted = sim, steps, every, wanted
        count = recording.frame_count(steps, every)
        recording.require_room(sim.robot, wanted, 1, count)
        self._frames = recording.new_frames(recording.frame_widths(sim.robot, wanted), 1, count)
        self._contacts: list[list[Contact]] | None = [] if "contacts" in wanted else None
        self._workspace = sim._workspace

    def __enter__(self) -> "Run":
        sim, workspace = self._sim, self._workspace
        with sim._lock:
            if sim._is_running:
                raise RuntimeError("a run is under way already; a controller cannot start another")
            workspace.assign(recorded=sim._model.readings_for(self._frames), record_every=self._every)
            workspace.assign(first_step=0, final_step=self._steps)
            copies = [Copy(workspace.field(RECORDED.get(name, name)), array) for name, array in self._frames.items()]
            workspace.connect("records", copies)
            self._start_time, sim._is_running = sim.time, True
        return self

    def __exit__(self, *_: object) -> None:
        with self._sim._lock:
            self._workspace.disconnect()
            self._workspace.assign(recorded=0)
            self._sim._is_running = False

    def go(self, controller: Controller | None, period: int) -> None:
        sim, steps = self._sim, self._steps
        sim._step(0, keeps_forces=True)  # This writes the first frame.
        stride = math.gcd(period if controller else 0, self._every if self._contacts is not None else 0) or steps
        compiled, done = controller if isinstance(controller, CompiledController) else None, 0
        while done < steps:
            if controller and done % period == 0:
                controller(sim)
                if self._workspace["first_step"] != done:
                    raise RuntimeError("a controller must not step the simulation; run does that")
            end = min(done + stride, steps)
            with sim._lock:
                if compiled and self._contacts is None and not sim._is_pushed and (record := compiled._record_for(sim)):
                    if self._workspace.entry(run_controlled)(record.address, steps - done, period):
                        sim._finish_steps()
                    end = self._workspace["first_step"]
                else:
                    if self._contacts is not None and done % self._every == 0:
                        self._contacts.append(sim.contacts())
                    sim._step(end - done, keeps_forces=end < steps and not (controller and end % period == 0))
            done = end
        if self._contacts is not None:
            self._contacts.append(sim.contacts())

    def trajectory(self) -> Trajectory:
        """Return the frames so far."""
        sim = self._sim
        done = min(self._workspace["first_step"], self._steps)
        count = recording.frame_count(done, self._every) if done == self._steps else done // self._every + 1
        count = count if self._contacts is None else min(count, max(len(self._contacts), 1))
        frames = {name: array[0, :count] for name, array in self._frames.items()}
        time = self._start_time + recording.recorded_steps(done, self._every)[:count] * sim.dt
        contacts = None if self._contacts is None else (self._contacts or [[]])[:count]
        arrays = recording.finished(frames, time, self._wanted, sim.robot, sim._model.settings)
        return Trajectory(contacts=contacts, _names=names_of(sim.robot), _robot=sim.robot, **arrays)
