"""Inverse kinematics, planning, motions, and controllers to hand to `Simulation.run`."""

from robosim.control.grip import Grip
from robosim.control.ik import inverse_kinematics, inverse_kinematics_step
from robosim.control.ik_search import IKResult
from robosim.control.impedance import Impedance
from robosim.control.joint_space import ComputedTorque, GravityCompensation, JointPD
from robosim.control.linear import LQR, linearize
from robosim.control.motions import MotionSequence, PointToPoint
from robosim.control.operational_space import OperationalSpace
from robosim.control.planning import Plan, plan
from robosim.control.tasks import Axis, CenterOfMass
from robosim.control.timing import TimeOptimal
from robosim.control.tool_paths import plan_arc, plan_line

__all__ = [
    "LQR",
    "Axis",
    "CenterOfMass",
    "ComputedTorque",
    "GravityCompensation",
    "Grip",
    "IKResult",
    "Impedance",
    "JointPD",
    "MotionSequence",
    "OperationalSpace",
    "Plan",
    "PointToPoint",
    "TimeOptimal",
    "inverse_kinematics",
    "inverse_kinematics_step",
    "linearize",
    "plan",
    "plan_arc",
    "plan_line",
]
