"""The fields of a machine that make up a world's state, by the names under which they are stored."""

from typing import NamedTuple

from robosim.kernels.language import Record
from robosim.kernels.machine import Machine
from robosim.kernels.records.mechanism import Actuator, Coupling, Cycle, Dof, Law, Mechanism, Mocap
from robosim.kernels.records.scene import Geom, Scene
from robosim.kernels.records.world import World
from robosim.spatial import Array


class Piece(NamedTuple):
    record: type[Record]
    field: str

    def of(self, machine: Machine) -> Array:
        return machine.lanes(self.record, self.field)


# What the user sets.
INPUTS = {name: Piece(World, name) for name in ("q", "v", "tau", "ctrl")}

# What else the next step depends on. These names are part of the file format of states.
HISTORY = {
    "steps": Piece(World, "steps_taken"),
    "diverged": Piece(World, "has_diverged"),
    "activation": Piece(Actuator, "activation"),
    "last_change": Piece(Dof, "last_change"),
    "trend": Piece(Dof, "trend"),
    "last_push": Piece(Dof, "last_push"),
    "push_trend": Piece(Dof, "push_trend"),
    "left_position": Piece(Dof, "left_position"),
    "left_speed": Piece(Dof, "left_speed"),
    "left_torque": Piece(Dof, "left_torque"),
    "left_control": Piece(Actuator, "left_control"),
    "impulse": Piece(Law, "warm_impulse"),
    "cycle_angle": Piece(Cycle, "angle"),
    "rest_time": Piece(Mechanism, "rest_time"),
    "sleep_group": Piece(Mechanism, "sleep_group"),
    "energy_balance": Piece(Mechanism, "energy_balance"),
    "withheld_energy": Piece(Mechanism, "withheld_energy"),
    "contact_count": Piece(Geom, "memory_count"),
    "contacts": Piece(Scene, "all_memories"),
    "mocap": Piece(World, "mocap"),
    "glide": Piece(Mocap, "glide"),
    "cycle_off": Piece(Cycle, "off"),
    "cycle_frame": Piece(Cycle, "second_frame"),
    "coupling_off": Piece(Coupling, "off"),
}

# What a run can record.
OBSERVED = {
    "q": INPUTS["q"],
    "v": INPUTS["v"],
    "torque": Piece(World, "efforts"),
    "ctrl": INPUTS["ctrl"],
    "energy": Piece(World, "energy"),
    "cycle_gap": Piece(World, "cycle_gap"),
    "contact_forces": Piece(World, "contact_forces"),
    "acceleration": Piece(World, "accelerations"),
    "mocap": HISTORY["mocap"],
    "sensordata": Piece(World, "sensordata"),
}

# What a planned step tells, and what the last call summed up.
PLANNED = {
    name: Piece(World, name) for name in ("efforts", "accelerations", "mid_speeds", "contact_forces", "sensordata")
}
SUMS = Piece(World, "contact_impulses"), Piece(World, "summed_steps")

# What went wrong during the last call: how far some cycle or coupling stayed open, the steps that did not converge,
# by what factor the step was too long, and how deep shapes overlapped at the start.
OUTCOMES = Piece(World, "widest_error"), Piece(World, "unconverged"), Piece(World, "haste"), Piece(Scene, "start_depth")
