"""The terms of the equations of motion, as pure functions of `q`, `v` and `tau` that fill `world.output`.

They run on tables in which the whole robot is one mechanism, so a dof's `index` is its index in `v`.
"""

from robosim.kernels.constraints.coordinates import measure_coordinates
from robosim.kernels.constraints.equalities import build_equations
from robosim.kernels.language import Real, Table, kernel, stage
from robosim.kernels.math.algebra import TINY, ZERO, Vec3, transform_point
from robosim.kernels.math.spatial import STILL, Spatial, about, newton_euler, placed_mass, spatial_inertia
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.tree.aba import aba_backward_pass, aba_forward_pass
from robosim.kernels.tree.crba import crba
from robosim.kernels.tree.kinematics import forward_kinematics
from robosim.kernels.tree.rnea import rnea


@kernel
def moved(world: World) -> Mechanism:
    """Return the robot, with its bodies where `q` and `v` put them."""
    robot = world.mechanisms[0]
    for dof in robot.dofs:
        dof.mid_speed, dof.force = world.v[dof.index], world.tau[dof.index]
    forward_kinematics(world, robot)
    return robot


@kernel
def put(output: Table[Real], index: int, stride: int, vector: Vec3) -> None:
    output[index], output[index + stride], output[index + 2 * stride] = vector.x, vector.y, vector.z


@stage
def forward_dynamics(world: World) -> None:
    """ABA: nv accelerations."""
    robot = moved(world)
    aba_backward_pass(robot)
    aba_forward_pass(robot)
    for dof in robot.dofs:
        world.output[dof.index] = dof.change


@stage
def inverse_dynamics(world: World) -> None:
    """RNEA: nv forces."""
    rnea(moved(world), world.output)


@stage
def mass_matrix(world: World) -> None:
    """CRBA: nv × nv."""
    crba(moved(world), world.output)


@kernel
def _center_of_mass(world: World, robot: Mechanism) -> Vec3:
    moment, total = world.static_moment, world.static_mass
    for body in robot.bodies:
        moment += (transform_point(body.pose, body.mass.center) + body.anchor.origin) * body.mass.mass
        total += body.mass.mass
    return moment * (1.0 / (total + TINY))


@stage
def center_of_mass(world: World) -> None:
    put(world.output, 0, 1, _center_of_mass(world, moved(world)))


@stage
def centroidal_matrix(world: World) -> None:
    """6 × nv: linear momentum, then angular momentum about the centre of mass."""
    robot, output = moved(world), world.output
    center, size = _center_of_mass(world, robot), len(robot.dofs)
    for dof in robot.dofs:
        dof.gain = STILL
    for body in robot.bodies:
        inertia, dof = spatial_inertia(placed_mass(body.pose, body.mass)), body.last_dof
        while dof.index >= 0:
            momentum = inertia @ dof.axis
            dof.gain += about(momentum, center - body.anchor.origin)
            dof = dof.parent
    for dof in robot.dofs:
        put(output, dof.index, size, dof.gain.linear)
        put(output, 3 * size + dof.index, size, dof.gain.angular)


@stage
def centroidal_bias(world: World) -> None:
    """The rate of the centroidal momentum when no joint accelerates: 6."""
    robot, total = moved(world), STILL
    center = _center_of_mass(world, robot)
    for body in robot.bodies:
        acceleration = body.acceleration + Spatial(ZERO, world.gravity)
        wrench = newton_euler(placed_mass(body.pose, body.mass), body.velocity, acceleration)
        total += about(wrench, center - body.anchor.origin)
    put(world.output, 0, 1, total.linear)
    put(world.output, 3, 1, total.angular)


@stage
def equality_terms(world: World) -> None:
    """For each equation of the cycles and couplings: its nv entries, its error and its curvature."""
    robot, index = moved(world), 0
    measure_coordinates(world, robot)
    build_equations(robot, True)
    for equation in robot.equations:
        for entry in equation.entries:
            world.output[index] = entry
            index += 1
        world.output[index], world.output[index + 1] = equation.error, equation.curvature
        index += 2
