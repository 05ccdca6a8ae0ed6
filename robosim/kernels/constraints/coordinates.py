"""The values and rates of coordinates: joints, tendons, and the angles of ball joints and cycles."""

from robosim.kernels.constraints.cables import measure_cable, measure_mocap_weld, measure_thrust
from robosim.kernels.constraints.cycles import measure_cycle
from robosim.kernels.language import Real, clamp, has, kernel, optional_stage, stage
from robosim.kernels.math.algebra import Vec3, norm, rotation_between, unit
from robosim.kernels.records.mechanism import Coordinate, Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import quaternion_at, turning_dofs
from robosim.tables.kinds import CoordinateKind


@stage
def measure_coordinates(world: World, mechanism: Mechanism) -> None:
    """Set every coordinate's value. All but those of joints need the bodies moved first."""
    for dof in mechanism.dofs:
        dof.position = world.q[dof.q_index]
    if mechanism.measures_rotations:
        measure_rotations(world, mechanism)
    for coordinate in mechanism.coordinates:
        if coordinate.kind == CoordinateKind.LINEAR:
            value = 0.0
            for term in coordinate.terms:
                value += term.coefficient * term.dof.position
            coordinate.value = value
        elif coordinate.kind == CoordinateKind.CYCLE:
            measure_cycle(coordinate)
        elif coordinate.kind == CoordinateKind.CABLE:
            measure_cable(coordinate)
        elif coordinate.kind == CoordinateKind.THRUST:
            measure_thrust(coordinate)
        elif coordinate.kind == CoordinateKind.MOCAP_WELD:
            measure_mocap_weld(coordinate)


@optional_stage(has(Mechanism, "measures_rotations"))
def measure_rotations(world: World, mechanism: Mechanism) -> None:
    """Give the dofs of spherical and free joints their rotation vector from rest as a position."""
    for index in mechanism.turning_bodies:
        body = mechanism.bodies[index]
        x, y, z = turning_dofs(body)
        turn = rotation_between(body.rest_orientation, quaternion_at(world.q, x.q_index - 1))
        x.position, y.position, z.position = turn.x, turn.y, turn.z
    for coordinate in mechanism.coordinates:
        if coordinate.kind == CoordinateKind.CONE:
            about_x, about_y, about_z = coordinate.terms[0], coordinate.terms[1], coordinate.terms[2]
            turn = Vec3(about_x.dof.position, about_y.dof.position, about_z.dof.position)
            coordinate.value, axis = norm(turn), unit(turn)
            about_x.coefficient, about_y.coefficient, about_z.coefficient = axis.x, axis.y, axis.z


@kernel
def rate_of(coordinate: Coordinate) -> Real:
    """Return a coordinate's rate at `next_speed`, which is the present speed until the step has been planned."""
    rate = 0.0
    for term in coordinate.terms:
        rate += term.coefficient * term.dof.next_speed
    return rate


@kernel
def stretch_of(coordinate: Coordinate) -> Real:
    """Return how far its spring is from slack."""
    return coordinate.value - clamp(coordinate.value, coordinate.slack_lower, coordinate.slack_upper)


@kernel
def push_coordinate(coordinate: Coordinate, force: Real) -> None:
    for term in coordinate.terms:
        term.dof.force += term.coefficient * force
