"""The recursive Newton–Euler algorithm (RNEA): the forces that give the joints their accelerations."""

from robosim.kernels.language import Real, Table, kernel
from robosim.kernels.math.spatial import newton_euler, placed_mass, power
from robosim.kernels.records.mechanism import Mechanism


@kernel
def accelerate_joints(robot: Mechanism) -> None:
    """Read `tau` as accelerations, and leave what they add to each body's in its last dof's `response`."""
    for dof in robot.dofs:
        dof.response = dof.parent.response + dof.axis * dof.force


@kernel
def rnea(robot: Mechanism, forces: Table[Real]) -> None:
    """Accelerations go out to the leaves, and wrenches come back. `forward_kinematics` has added what speeds cause."""
    accelerate_joints(robot)
    for body in reversed(robot.bodies):
        acceleration = body.acceleration + body.last_dof.response
        wrench = newton_euler(placed_mass(body.pose, body.mass), body.velocity, acceleration)
        if not body.is_leaf:
            wrench += body.subtree.wrench
        for dof in body.dofs:
            forces[dof.index] = power(dof.axis, wrench) + dof.armature * dof.force
        body.subtree.wrench = wrench
        if body.has_own_subtree:
            body.parent.subtree.wrench += wrench
