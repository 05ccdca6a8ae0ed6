"""Inverse kinematics, motions, and controllers to hand to `Simulation.run`."""

from robosim.control.ik import IKResult, inverse_kinematics
from robosim.control.joint_space import ComputedTorque, GravityCompensation, JointPD
from robosim.control.linear import LQR, linearize
from robosim.control.motions import PointToPoint
from robosim.control.operational_space import OperationalSpace

__all__ = [
    "LQR",
    "ComputedTorque",
    "GravityCompensation",
    "IKResult",
    "JointPD",
    "OperationalSpace",
    "PointToPoint",
    "inverse_kinematics",
    "linearize",
]
