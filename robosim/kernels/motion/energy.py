"""What turns fast gains no energy that nothing gave it.

Coriolis forces do no work, but a step takes them at a speed that cannot know of the step's own impulses. After a hard
stop, or where a light link whips through a singular pose, they are far off and make energy. So the work of all true
forces is summed before the step, and the energy measured after it. The difference ripples in any step of first order.
A balance of it is kept, and what that rises above the ripple is taken from the mechanism's inner motion.
If it was the crest of a ripple after all, it is given back as the balance falls.
"""

from robosim.kernels.language import (
    Mask,
    Real,
    any_lane,
    clamp,
    formula,
    has,
    kernel,
    maximum,
    minimum,
    optional_stage,
    part,
    select,
    sqrt,
)
from robosim.kernels.math.algebra import TINY, ZERO, Vec3, cross, dot, inverse_rotate, solve
from robosim.kernels.math.spatial import BodyMass, Spatial, placed_mass, power, spatial_inertia
from robosim.kernels.motion.free_motion import find_free_speeds
from robosim.kernels.motion.momentum import centroidal_of
from robosim.kernels.records.dofs import Dof
from robosim.kernels.records.mechanism import Body, Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import forward_kinematics, turning_dofs
from robosim.tables.solver_constants import ENERGY_RIPPLE, MAX_ENERGY_SWING


@optional_stage(has(Dof, "per_guarded"))
def predict_energy(world: World, mechanism: Mechanism) -> Real:
    """Return the energy of the bodies and rotors that the planned step should lead to."""
    if world.uses_rk4:
        forward_kinematics(world, mechanism)
    elif world.is_soft:
        find_free_speeds(world, mechanism, False)
    dt, energy = world.dt, 0.0
    for body in mechanism.bodies:
        start, mean, pushed = body.parent.start_velocity, body.parent.mean_velocity, body.parent.pushed_velocity
        for dof in body.dofs:
            speed, change, push = dof.speed, dof.next_speed - dof.speed, dof.next_speed - dof.free_speed
            middle = speed + 0.5 * change
            start, mean, pushed = start + dof.axis * speed, mean + dof.axis * middle, pushed + dof.axis * push
            impulse = dt * dof.force - (dof.added_inertia - dof.armature) * change + dof.added_inertia * push
            energy += 0.5 * dof.armature * speed * speed + middle * impulse
        body.start_velocity, body.mean_velocity, body.pushed_velocity = start, mean, pushed
        mass = placed_mass(body.pose, body.mass)
        inertia = spatial_inertia(mass)
        momentum, mean_momentum = inertia @ start, inertia @ mean
        energy += 0.5 * power(start, momentum) + power(pushed, mean_momentum)
        energy += _potential(world, body, mass, momentum)
    for constraint in part(mechanism.limits, 0, 0 if world.is_soft else len(mechanism.limits)):
        # A rope that aims along a wrong chord would do work.
        rate = 0.0
        for term in constraint.coordinate.terms:
            rate += 0.5 * term.coefficient * (term.dof.speed + term.dof.next_speed)
        energy -= maximum(constraint.impulse * rate, 0.0)
    return energy


@kernel
def _potential(world: World, body: Body, mass: BodyMass, momentum: Spatial) -> Real:
    """A velocity belongs to the middle of its step, so this is the energy of the height at that time."""
    return -dot(world.gravity, (mass.center + body.anchor.origin) * mass.mass - momentum.linear * (0.5 * world.dt))


@optional_stage(has(Dof, "per_guarded"))
def keep_energy(world: World, mechanism: Mechanism, foreseen: Real, keeps_momentum: Mask, wanted: Mask) -> None:
    kinetic = potential = 0.0
    for dof in mechanism.dofs:
        dof.mid_speed = speed = world.v[dof.v_index]
        kinetic += 0.5 * dof.armature * speed * speed
    forward_kinematics(world, mechanism)
    for body in mechanism.bodies:
        mass = placed_mass(body.pose, body.mass)
        momentum = spatial_inertia(mass) @ body.velocity
        kinetic += 0.5 * power(body.velocity, momentum)
        potential += _potential(world, body, mass, momentum)
    balance = mechanism.energy_balance + (kinetic + potential - foreseen)
    scale = maximum(kinetic - maximum(balance, 0.0), 0.0)
    balance = maximum(balance, -MAX_ENERGY_SWING * scale)
    surplus = select(wanted, maximum(balance - ENERGY_RIPPLE * scale, -mechanism.withheld_energy), 0.0)
    withheld = minimum(mechanism.withheld_energy + surplus, MAX_ENERGY_SWING * scale)
    mechanism.energy_balance = select(wanted, balance - surplus, mechanism.energy_balance)
    mechanism.withheld_energy = select(wanted, withheld, mechanism.withheld_energy)
    if any_lane(surplus != 0.0):
        _take_energy(world, mechanism, kinetic, surplus, keeps_momentum)


@formula
def _share_kept(energy: Real, surplus: Real) -> Real:
    return sqrt(clamp(1.0 - surplus / (energy + TINY), 0.0, 1.0 + MAX_ENERGY_SWING))


@kernel
def _take_energy(world: World, mechanism: Mechanism, kinetic: Real, surplus: Real, keeps_momentum: Mask) -> None:
    """Scale the speeds. A floating robot's motion as one rigid body is spared, for as long as there is other."""
    v, root, outer = world.v, mechanism.bodies[0], 0.0
    linear = angular = ZERO
    if mechanism.has_free_root:
        for dof in mechanism.dofs:
            dof.free_speed = v[dof.v_index]
        whole = centroidal_of(mechanism)
        spin = solve(whole.inertia, whole.spin)
        spin = select(dot(spin, spin) < 1e300, spin, angular)  # What is all on one line has no inertia about it.
        linear, angular = whole.momentum - cross(spin, whole.center), inverse_rotate(root.pose.rotation, spin)
        outer = 0.5 * (dot(spin, whole.spin) + whole.mass * dot(whole.momentum, whole.momentum))
    inner = maximum(kinetic - outer, 0.0)
    kept = _share_kept(inner, surplus)
    spared = select(keeps_momentum, 1.0, _share_kept(outer, maximum(surplus - inner, 0.0))) - kept
    wanted = surplus != 0.0
    for dof in mechanism.dofs:
        v[dof.v_index] *= select(wanted, kept, 1.0)
    if mechanism.has_free_root:
        _add(world, root.dofs[0], select(wanted, linear * spared, ZERO))
        _add(world, turning_dofs(root)[0], select(wanted, angular * spared, ZERO))


@kernel
def _add(world: World, first: Dof, speeds: Vec3) -> None:
    v, at = world.v, first.v_index
    v[at], v[at + 1], v[at + 2] = v[at] + speeds.x, v[at + 1] + speeds.y, v[at + 2] + speeds.z
