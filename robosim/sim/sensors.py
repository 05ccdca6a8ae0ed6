"""What sensors would read at the present state. Accelerations and forces are those of the step that is planned."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from robosim.description import WORLD, CycleKind, Joint, Link
from robosim.dynamics.dynamics import Dynamics
from robosim.kernels.records.mechanism import Coordinate, Dof, Law, Term
from robosim.model.rest import cycle_frames
from robosim.robot import Robot
from robosim.sim.link_forces import FORCE, TORQUE, LinkForces
from robosim.sim.stepper import Stepper
from robosim.spatial import Array, inverse, skew
from robosim.tables.equalities import EQUATION_COUNTS
from robosim.tables.kinds import LawKind

Links = str | Iterable[str] | None


class Wrench(NamedTuple):
    """A `force` (3) in N and a `torque` (3) in N m."""

    force: Array
    torque: Array


def _planned_motion(stepper: Stepper) -> tuple[Array, Array, Array]:
    acceleration = (stepper.by_dof("next_speed") - stepper.inputs["v"]) / stepper.settings.dt
    return stepper.inputs["q"], stepper.by_dof("mid_speed"), acceleration


def link_indices(robot: Robot, links: Links) -> int | list[int] | slice:
    """Return what picks these links from an axis of all."""
    if links is None:
        return slice(None)
    return robot.link(links).index if isinstance(links, str) else [robot.link(name).index for name in links]


def mean_forces(impulses: Array, steps: Array, dt: float) -> Array:
    """Return the forces (…×3L) that `pieces.SUMS` stand for."""
    return np.where(steps > 0, impulses / (dt * np.maximum(steps, 1.0)), 0.0)


def read_joint_wrench(stepper: Stepper, dynamics: Dynamics, forces: LinkForces, name: str) -> Wrench:
    """Sum what the links beyond the joint need, less what reaches them by other ways."""
    robot, poses = dynamics.robot, dynamics.link_poses(stepper.inputs["q"])
    if name not in robot.shape.joint_names:  # A cycle that is switched off.
        return Wrench(np.zeros(3), np.zeros(3))
    joint = robot.joint(name)
    from_contacts = _contact_wrenches(stepper)
    in_cycles = _cycle_wrenches(stepper, dynamics, poses, from_contacts)
    if joint.cycle_kind:
        total, X_WJ = in_cycles[joint.index - len(robot.links)], cycle_frames(robot, poses, joint)[1]
    else:
        beyond = {joint.index}
        for link, parent in enumerate(robot.shape.parents.tolist()):
            beyond |= {link} if parent in beyond else set()
        total = sum(
            _unexplained(stepper, dynamics, forces, robot.links[k], poses[k]) - from_contacts[k] for k in beyond
        )
        for cycle, wrench in zip(robot.shape.cycles, in_cycles, strict=True):
            total = total + wrench * ((cycle.parent in beyond) - (cycle.child in beyond))
        X_WJ = poses[joint.index] @ inverse(joint.joint_from_child_link)
    force, torque = total[:3], total[3:] - np.cross(X_WJ[:3, 3], total[:3])
    return Wrench(force @ X_WJ[:3, :3], torque @ X_WJ[:3, :3])


def _about_origin(point: Array) -> Array:
    """Return the 6×6 matrix that takes a force and torque at a point to the same about the world's origin."""
    return np.block([[np.eye(3), np.zeros((3, 3))], [skew(point), np.eye(3)]])


def _unexplained(stepper: Stepper, dynamics: Dynamics, forces: LinkForces, link: Link, X_WL: Array) -> Array:
    """Return the wrench that a link's motion needs beyond gravity and the user's forces."""
    q, v, a = _planned_motion(stepper)
    R_WL, applied = X_WL[:3, :3], forces.of(link.index)
    acceleration, spin = (
        dynamics.link_acceleration(q, v, a, link.name, link.center_of_mass),
        dynamics.link_velocity(q, v, link.name)[3:],
    )
    inertia = R_WL @ link.inertia @ R_WL.T
    force = link.mass * (acceleration[:3] - dynamics.gravity) - applied[FORCE]
    torque = inertia @ acceleration[3:] + np.cross(spin, inertia @ spin) - applied[TORQUE]
    return np.asarray(_about_origin(X_WL[:3, 3] + R_WL @ link.center_of_mass) @ np.r_[force, torque])


def _contact_wrenches(stepper: Stepper) -> Array:
    wrenches = np.zeros((len(stepper.robot.links), 6))
    for contact in stepper.previewed_contacts():
        for name, sign in zip(contact.links, (-1, 1), strict=True):
            if name != WORLD:
                wrench = _about_origin(contact.position) @ np.r_[contact.force, contact.torque]
                wrenches[stepper.robot.link(name).index] += sign * wrench
    return wrenches


def _cycle_wrenches(stepper: Stepper, dynamics: Dynamics, poses: Array, from_contacts: Array) -> Array:
    """Return the wrench of each cycle on its child. Where a loop is overconstrained, the smallest that will do."""
    robot, (q, v, a) = dynamics.robot, _planned_motion(stepper)
    cycles = robot.joints[len(robot.links) :]
    if not cycles or "equalities" in stepper.settings.disabled:
        return np.zeros((len(cycles), 6))

    def jacobian(link: int) -> Array:
        if link < 0:
            return np.zeros((6, robot.nv))
        return _about_origin(-poses[link, :3, 3]).T @ dynamics.jacobian(q, robot.links[link].name)

    implicit = (stepper.by_dof("added_inertia") - stepper.by_dof("armature")) * a
    needed = dynamics.inverse(q, v, a) + implicit - stepper.by_dof("force") - _law_forces(stepper)
    needed -= sum(from_contacts[link] @ jacobian(link) for link in np.flatnonzero(from_contacts.any(axis=1)).tolist())
    bases = [_held_wrenches(joint, cycle_frames(robot, poses, joint)[1]) for joint in cycles]
    columns = [
        (jacobian(c.child) - jacobian(c.parent)).T @ basis for c, basis in zip(robot.shape.cycles, bases, strict=True)
    ]
    coupling_count = len(dynamics.constraint_error(q)) - sum(
        EQUATION_COUNTS[cycle.kind] for cycle in robot.shape.cycles
    )
    couplings = dynamics.constraint_jacobian(q)[-coupling_count:] if coupling_count > 0 else np.zeros((0, robot.nv))
    shares = np.linalg.lstsq(np.hstack([*columns, couplings.T]), needed, rcond=1e-6)[0]
    return np.array([basis @ shares[6 * index : 6 * index + 6] for index, basis in enumerate(bases)])


def _held_wrenches(joint: Joint, X_WJ: Array) -> Array:
    """Return a 6×6 matrix whose columns span the wrenches that a cycle joint can carry."""
    axis, held = X_WJ[:3, :3] @ joint.axis, np.eye(6)
    if joint.cycle_kind is CycleKind.SLIDER:
        held[:3, :3] -= np.outer(axis, axis)
    elif joint.cycle_kind is not CycleKind.WELD:
        held[3:, 3:] -= np.outer(axis, axis) if joint.cycle_kind is CycleKind.HINGE else np.eye(3)
    return _about_origin(X_WJ[:3, 3]) @ held


def _law_forces(stepper: Stepper) -> Array:
    """Return the generalized force of the limits, friction, dampers and drives that are rows."""
    machine, forces = stepper.machine, np.zeros(stepper.robot.nv)
    terms, v_indices = machine.records(Term), machine.records(Dof)["v_index"]
    for law in (law for law in machine.records(Law) if law["kind"] != LawKind.TETHER):
        start, count = machine.records(Coordinate)[machine.index_of(Coordinate, law["coordinate"])]["terms"]
        own = terms[machine.index_of(Term, start) :][:count]
        forces[v_indices[machine.index_of(Dof, own["dof"])]] += own["coefficient"].ravel() * law["impulse"].item()
    return forces / stepper.settings.dt
