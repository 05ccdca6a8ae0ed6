"""The forces with which the ground carries a robot whose base no motor holds.

Suppose that the motors give their joints the accelerations that are wanted. The rest of the robot then yields to a
force by Y = W − W S Λ Sᵀ W, where S picks the motors and Λ is their inertia. The contact forces are the non-negative
sum λ of the edges G of their friction pyramids that minimises ½ λᵀ G Y Gᵀ λ + λᵀ (G a + 2 ω G v + ω² gap), which is
Gauss's principle in its dual form, with Baumgarte's terms. So a foot carries its share until the motion lifts it.

The joints' errors must be fed back at the same ω. A light leg that bounces or lags then changes the gap and the wanted
acceleration by amounts that cancel, and the forces answer only to the motion of the base.
"""

from robosim.kernels.control.plant import accelerated, default_frequency, of_motors, pushed
from robosim.kernels.language import add_scaled, kernel, on_demand, optional_stage, part, stage
from robosim.kernels.math.algebra import Vec3, X, Y, Z, cross, unit
from robosim.kernels.math.decompositions import bounded_minimum
from robosim.kernels.math.matrices import (
    Matrix,
    Vector,
    combined,
    plus,
    product,
    symmetric_product,
    times,
    zero_matrix,
    zeros,
)
from robosim.kernels.math.spatial import power, pushing_at
from robosim.kernels.queries.distances import measure_pairs
from robosim.kernels.records.control import Controller, Need, Support
from robosim.kernels.records.scene import Contact
from robosim.kernels.records.world import Reading
from robosim.kernels.stepping.driver import read_alone
from robosim.tables.solver_constants import (
    SUPPORT_COMPLIANCE,
    SUPPORT_FREQUENCY,
    SUPPORT_FRICTION_SHARE,
    SUPPORT_MAX_FRICTION,
    SUPPORT_REACH,
)


@optional_stage(on_demand)
def add_support(c: Controller, error: Vector, speed_error: Vector, acceleration: Vector) -> None:
    """Add to `drift` what carries the robot while its motors close these errors. It may set a `need` instead."""
    arena, frequency = c.arena, min(default_frequency(c), SUPPORT_FREQUENCY)
    if c.support.has_other_actuators:
        _read_efforts(c)
    if c.has_probe:
        _find_points(c)
    if c.need:
        return
    others = plus(arena, c.sim.efforts if c.support.has_other_actuators else c.sim.tau, c.sim.tau, 0.0)
    for dof in c.dofs:  # Thrusters, and the motors of other controllers, are left.
        others[dof] = 0.0
    add_scaled(c.drift, accelerated(c, others), 1.0)
    count = 4 * c.support.point_count
    if count:
        lacking = plus(arena, acceleration, of_motors(c, c.drift), -1.0)
        add_scaled(lacking, error, frequency * frequency, speed_error, 2.0 * frequency)
        motion = pushed(c, combined(arena, lacking, c.inertia))
        add_scaled(motion, c.drift, 1.0, c.model.v, 2.0 * frequency)
        edges, gaps = _edges(c)
        separating, none, any_ = times(arena, edges, motion), zeros(arena, count), zeros(arena, count)
        for k in range(count):
            separating[k], any_[k] = separating[k] + frequency * frequency * gaps[k], 1e300
        forces = bounded_minimum(arena, _yielding(c, edges), separating, none, any_, part(c.support.sides, 0, count))
        add_scaled(c.drift, accelerated(c, combined(arena, forces, edges)), 1.0)


@optional_stage(on_demand)
def _read_efforts(c: Controller) -> None:
    read_alone(c.sim, Reading.FORCES)
    c.need = Need.ROOM if c.sim.is_full else c.need


@kernel
def _yielding(c: Controller, edges: Matrix) -> Matrix:
    """Return G Y Gᵀ, with its compliance."""
    arena, least = c.arena, 1e300
    reduced = product(arena, edges, c.motions)
    by_torques = product(arena, reduced, c.pushes)
    yielding = symmetric_product(arena, product(arena, reduced, c.inverse_mass), reduced)
    held = symmetric_product(arena, product(arena, by_torques, c.inertia), by_torques)
    for k in range(len(edges)):
        add_scaled(yielding[k], held[k], -1.0)
        least = min(yielding[k][k], least)
    for k in range(len(edges)):
        yielding[k][k] += SUPPORT_COMPLIANCE * max(least, 1.0 / c.support.mass)
    return yielding


@stage
def _find_points(c: Controller) -> None:
    """Find those of the bases with other things, and of loose things that they stand on.

    The simulation's own contacts would not do: a foot that is a hair above the ground is not among them.
    """
    support, scene, is_growing = c.support, c.probe.scene, True
    measure_pairs(c.probe)
    support.point_count, is_reached = 0, support.is_reached
    for tree in range(len(is_reached)):
        is_reached[tree] = support.is_base[tree]
    for contact in part(scene.contacts, 0, scene.contact_count):
        first, second = contact.first.link + 1, contact.second.link + 1
        contact.gap -= support.margins[first] + support.margins[second]
        contact.is_present = contact.gap < SUPPORT_REACH and not support.is_spared[first] | support.is_spared[second]
        support.point_count += contact.is_present
    while is_growing:
        is_growing = False
        for contact in part(scene.contacts, 0, scene.contact_count):
            one, other = support.trees[contact.first.link + 1], support.trees[contact.second.link + 1]
            if contact.is_present and min(one, other) >= 0 and is_reached[one] != is_reached[other]:
                is_reached[one], is_reached[other], is_growing = 1, 1, True
    has_room = not c.probe.is_full and 4 * support.point_count <= len(support.sides)
    for tree in range(len(is_reached)):
        has_room &= is_reached[tree] == support.is_listed[tree]
    c.need = c.need if has_room else Need.ROOM


@kernel
def _edges(c: Controller) -> tuple[Matrix, Vector]:
    """Return the efforts (nv) of a force along each edge of each point's pyramid, and its gap."""
    count, scene, at = 4 * c.support.point_count, c.probe.scene, 0
    edges, gaps = zero_matrix(c.arena, count, len(c.model.v)), zeros(c.arena, count)
    for contact in part(scene.contacts, 0, scene.contact_count):
        if contact.is_present:
            normal = contact.normal
            x, y, z = abs(normal.x), abs(normal.y), abs(normal.z)
            across = unit(cross(X if x <= min(y, z) else Y if y <= z else Z, normal))
            across *= SUPPORT_FRICTION_SHARE * min(_friction(c.support, contact), SUPPORT_MAX_FRICTION)
            for sideways in (across, -across, cross(normal, across), cross(across, normal)):
                add_efforts(edges[at], contact, normal + sideways)
                gaps[at], at = max(contact.gap, 0.0), at + 1
    return edges, gaps


@kernel
def _friction(support: Support, contact: Contact) -> float:
    first, second = min(contact.first.link, contact.second.link), max(contact.first.link, contact.second.link)
    pairs = support.pair_frictions
    for at in range(0, len(pairs), 3):
        if pairs[at] == first and pairs[at + 1] == second:
            return pairs[at + 2]
    return contact.sliding


@stage
def add_efforts(efforts: Vector, contact: Contact, force: Vec3) -> None:
    """Add those of a force on a contact's second geom, and of its opposite on the first."""
    for body in (contact.second.body, contact.first.body):
        wrench, dof = pushing_at(force, contact.position - body.anchor.origin), body.last_dof
        while dof.index >= 0:
            efforts[dof.index] += power(dof.axis, wrench)
            dof = dof.parent
        force = -force
