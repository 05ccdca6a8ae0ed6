"""The fields of a workspace that Python reads and writes, by name."""

from robosim.kernels.language.declarations import fields
from robosim.kernels.records.world import Reading, WorldStatistics
from robosim.kernels.workspace import state_fields

INPUTS = "q", "v", "tau", "ctrl"
STATE = tuple(state_fields())
STATISTICS = tuple(fields(WorldStatistics))
HISTORY = "control_history"
SUMS = "contact_impulses", "actuator_impulses", "summed_steps"
APPLIED = "applied", "last_applied"
# What each reading fills in.
READINGS = {
    Reading.ENERGY: ("energy", "cycle_gap"),
    Reading.KINEMATIC_SENSORS | Reading.FORCE_SENSORS: ("sensordata",),
    Reading.FRAME: ("frame_motion",),
    Reading.FORCES: ("efforts", "accelerations", "mid_speeds", "contact_forces"),
    Reading.WRENCHES: ("joint_wrenches",),
}
ALL_FIELDS = *STATE, *STATISTICS, *SUMS, *APPLIED, *(name for filled in READINGS.values() for name in filled)
# A run records these under other names.
RECORDED = {"torque": "efforts", "acceleration": "accelerations"}
