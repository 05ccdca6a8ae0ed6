"""The derivatives of inverse and forward dynamics, and the regressor, as pure functions that fill `world.output`."""

from robosim.kernels.language import Real, Table, add_scaled, clear, formula, kernel, part, stage
from robosim.kernels.math.algebra import Symmetric, Vec3, add_cross, cross, dot, inverse_rotate
from robosim.kernels.math.spatial import point_acceleration, point_velocity, power
from robosim.kernels.queries.dynamics import moved, put
from robosim.kernels.records.dofs import Dof
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.tree.aba import aba_backward_pass, aba_forward_pass
from robosim.kernels.tree.derivatives import differentiate_tree, line_length
from robosim.kernels.tree.rnea import accelerate_joints


@stage
def inverse_derivatives(world: World) -> None:
    """3 × nv × nv: of the forces by q, by v and by a."""
    robot = moved(world)
    accelerate_joints(robot)
    differentiate_tree(world, robot)
    for dof in robot.dofs:
        world.derivative_scratch[dof.index * (line_length(robot) + 3) + 2] += dof.armature
        _hand_out(world, robot, dof, 1.0)


@stage
def forward_derivatives(world: World) -> None:
    """3 × nv × nv: of the accelerations by q, by v and by tau. They are M⁻¹ times those of the forces, negated."""
    robot = moved(world)
    aba_backward_pass(robot)
    aba_forward_pass(robot)
    differentiate_tree(world, robot)
    end = len(robot.dofs)
    for dof in reversed(robot.dofs):
        if dof.parent.index < 0:
            _divide_by_mass(part(robot.dofs, dof.index, end - dof.index), world.derivative_scratch, line_length(robot))
            end = dof.index
    for dof in robot.dofs:
        _hand_out(world, robot, dof, -1.0)


@kernel
def _divide_by_mass(tree: Table[Dof], lines: Table[Real], stride: int) -> None:
    """Put the identity in M's place, and solve by M = Lᵀ D L, where L's entry for a dof's ancestor is gain · axis."""
    start, count = 3 * tree[0].index, 3 * len(tree)
    for dof in tree:
        for other in tree:
            lines[dof.index * stride + 3 * other.index + 2] = 1.0 if other is dof else 0.0
    for dof in reversed(tree):
        line, above = part(lines, dof.index * stride + start, count), dof.parent
        while above.index >= 0:
            add_scaled(part(lines, above.index * stride + start, count), line, -power(above.axis, dof.gain))
            above = above.parent
    for dof in tree:
        line, above = part(lines, dof.index * stride + start, count), dof.parent
        for index in range(count):
            line[index] *= dof.inverse_inertia
        while above.index >= 0:  # Two at a time, which halves the passes over the line. The blank dof has no axis.
            higher = above.parent if above.parent.index >= 0 else above
            near = part(lines, above.index * stride + start, count)
            far = part(lines, higher.index * stride + start, count)
            add_scaled(line, near, -power(above.axis, dof.gain), far, -power(above.parent.axis, dof.gain))
            above = above.parent.parent


@kernel
def _hand_out(world: World, robot: Mechanism, dof: Dof, sign: float) -> None:
    """Copy a dof's line into the three matrices, the first two with this sign."""
    size, output = len(robot.dofs), world.output
    line, at = part(world.derivative_scratch, dof.index * line_length(robot), 3 * size), dof.index * size
    for index in range(size):
        output[at + index] = line[3 * index] * sign
        output[at + index + size * size] = line[3 * index + 1] * sign
        output[at + index + 2 * size * size] = line[3 * index + 2]


@stage
def regressor(world: World) -> None:
    """nv × 10 for each link: the forces for a unit of each of its inertial parameters."""
    robot, output, at = moved(world), world.output, 0
    accelerate_joints(robot)
    clear(output)
    for link in part(world.frames, 0, len(world.links)):
        body, dof = link.body, link.body.last_dof
        pose, motion = body.pose @ link.pose, body.acceleration + dof.response
        R = pose.rotation
        spin, spin_rate = inverse_rotate(R, body.velocity.angular), inverse_rotate(R, motion.angular)
        acceleration = inverse_rotate(R, point_acceleration(body.velocity, motion, pose.position))
        while dof.index >= 0:
            turn, slide = (
                inverse_rotate(R, dof.axis.angular),
                inverse_rotate(R, point_velocity(dof.axis, pose.position)),
            )
            row = part(output, dof.index * 10 * len(world.links) + at, 10)
            row[0] = dot(slide, acceleration)
            put(row, 1, 1, add_cross(add_cross(cross(slide, spin_rate), cross(slide, spin), spin), acceleration, turn))
            by = _by_entries(turn, spin_rate) + _by_entries(cross(turn, spin), spin)
            row[4], row[5], row[6], row[7], row[8], row[9] = by.xx, by.xy, by.yy, by.xz, by.yz, by.zz
            dof = dof.parent
        at += 10


@formula
def _by_entries(a: Vec3, b: Vec3) -> Symmetric:
    """Return the derivatives of a · I b by the six entries of I."""
    across = a.x * b.y + a.y * b.x, a.x * b.z + a.z * b.x, a.y * b.z + a.z * b.y
    return Symmetric(a.x * b.x, a.y * b.y, a.z * b.z, *across)
