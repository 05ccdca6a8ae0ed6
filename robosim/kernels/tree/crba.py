"""The composite-rigid-body algorithm (CRBA): the mass matrix, dense or with only the entries that the tree allows."""

from robosim.kernels.language import Real, Table, clear, kernel, stage
from robosim.kernels.math.spatial import newton_euler, placed_mass, power, rigid_inertia, spatial_inertia
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.tree.aba import hand_up


@kernel
def crba(robot: Mechanism, output: Table[Real]) -> None:
    """Write M, nv × nv."""
    size = len(robot.dofs)
    clear(output)
    for body in reversed(robot.bodies):
        inertia = spatial_inertia(placed_mass(body.pose, body.mass))
        inertia = body.subtree.inertia = inertia if body.is_leaf else inertia + body.subtree.inertia
        hand_up(body)
        for dof in body.dofs:
            momentum, ancestor = inertia @ dof.axis, dof
            while ancestor.index >= 0:
                entry = power(ancestor.axis, momentum)
                output[dof.index * size + ancestor.index] = output[ancestor.index * size + dof.index] = entry
                ancestor = ancestor.parent
            output[dof.index * (size + 1)] += dof.armature


@stage
def composite_rigid_bodies(mechanism: Mechanism, mass: Table[Real], dt: float) -> None:
    """Write M, each row with the columns of its ancestors by depth.

    Set each `free_impulse` to h (force − bias force), and each `gradient` to M `change` less that.
    """
    for dof in mechanism.dofs:
        dof.gradient = 0.0
    for body in reversed(mechanism.bodies):
        subtree, own = body.subtree, placed_mass(body.pose, body.mass)
        inertia, wrench = rigid_inertia(own), newton_euler(own, body.velocity, body.acceleration)
        if not body.is_leaf:
            inertia, wrench = inertia + subtree.composite, wrench + subtree.wrench
        if body.has_own_subtree:
            body.parent.subtree.composite += inertia
            body.parent.subtree.wrench += wrench
        else:
            subtree.composite, subtree.wrench = inertia, wrench
        for dof in body.dofs:
            momentum, change, start, above = inertia @ dof.axis, dof.change, dof.row_start, dof.parent
            mass[start + dof.depth] = diagonal = power(dof.axis, momentum) + dof.armature
            dof.free_impulse = impulse = dt * (dof.force - power(dof.axis, wrench))
            gradient = diagonal * change - impulse
            while above.index >= 0:
                mass[start + above.depth] = entry = power(above.axis, momentum)
                gradient, above.gradient = gradient + entry * above.change, above.gradient + entry * change
                above = above.parent
            dof.gradient += gradient
