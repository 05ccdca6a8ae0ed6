"""Which equations hold in a planned step: equalities, and the constraints and contacts that push.

Friction that slides is no equation of its own. Along the slip it follows the load, so it joins the normal's `push`.
Across, it turns with the slip, which makes it a damper of the softness slip / friction.
"""

from math import inf

from robosim.kernels.constraints.equalities import build_equations
from robosim.kernels.language import add_scaled, inner, kernel, part, stage
from robosim.kernels.math.algebra import ZERO, Vec3, cross, dot, norm, perpendicular
from robosim.kernels.math.spatial import STILL, Spatial
from robosim.kernels.records.derivatives import ActiveContact, Condition
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World
from robosim.tables.solver_constants import MIN_SLIP, ON_THE_CONE

EQUALITY, SCALAR, BOUND, CONTACT = 0, 1, 2, 3  # A bound is a constraint whose impulse is all that it can give.


@kernel
def most_conditions(world: World) -> int:
    count = 7 * world.scene.contact_count
    for mechanism in world.mechanisms:
        count += len(mechanism.equations) + len(mechanism.constraints)
    return count


@stage
def list_conditions(world: World, contact_count: int, is_free: bool) -> int:
    """Fill `world.conditions` and return their number. All must be prepared, and have their speeds."""
    count = 0
    for mechanism in world.mechanisms:
        if len(mechanism.equations):
            count = _add_equalities(world, mechanism, count)
        for constraint in mechanism.constraints:
            if constraint.side != 0.0 and not is_free:
                holds_rate = constraint.lower_impulse < constraint.warm_impulse < constraint.upper_impulse
                condition = _started(world.conditions[count], SCALAR if holds_rate else BOUND)
                condition.constraint, condition.softness = constraint, constraint.softness if holds_rate else 0.0
                condition.impulse = (
                    constraint.warm_impulse
                    if holds_rate
                    else inf
                    if constraint.warm_impulse >= constraint.upper_impulse
                    else -inf
                )
                count += 1
    for active in part(world.active_contacts, 0, contact_count):
        contact, n, normal = active.contact, active.normal, world.conditions[count]
        _start_on(normal, active, Spatial(ZERO, n))
        along = perpendicular(n)
        count = _add_friction(world, count + 1, normal, contact.sliding, False, along, cross(n, along))
        count = _add_friction(world, count, normal, contact.torsional, True, n, ZERO)
        count = _add_friction(world, count, normal, contact.rolling, True, along, cross(n, along))
    return count


@kernel
def _started(condition: Condition, kind: int) -> Condition:
    condition.kind, condition.softness, condition.impulse = kind, 0.0, 0.0
    condition.measure = condition.push = STILL
    return condition


@kernel
def _start_on(condition: Condition, active: ActiveContact, direction: Spatial) -> None:
    _started(condition, CONTACT).active = active
    condition.measure = condition.push = direction


@kernel
def _add_equalities(world: World, mechanism: Mechanism, count: int) -> int:
    """Choose as many equations as the step found independent, the strongest first."""
    build_equations(mechanism, True)
    for _ in range(mechanism.rank):
        best, largest = mechanism.equations[0], 0.0
        for equation in mechanism.equations:
            size = inner(equation.entries, equation.entries)
            if size > largest:
                best, largest = equation, size
        condition = _started(world.conditions[count], EQUALITY)
        condition.mechanism, condition.equation, count = mechanism, best, count + 1
        for equation in mechanism.equations:
            if equation is not best:
                add_scaled(equation.entries, best.entries, -inner(equation.entries, best.entries) / largest)
        add_scaled(best.entries, best.entries, -1.0)
    build_equations(mechanism, True)
    return count


@stage
def _add_friction(world: World, count: int, normal: Condition, friction: float, turns: bool, a: Vec3, b: Vec3) -> int:
    """Add the conditions of friction in the plane of `a` and `b`: of torques if it `turns`, else of forces."""
    active = normal.active
    if friction == 0.0:
        return count
    impulse = active.contact.twist if turns else active.contact.impulse
    x, y = dot(impulse, a), dot(impulse, b)
    size = norm(a * x + b * y)
    slip = -dot(active.speed.angular if turns else active.speed.linear, a * x + b * y) / size
    if size > ON_THE_CONE * friction * dot(active.contact.impulse, active.normal) and slip > MIN_SLIP:
        normal.push += _directed((a * x + b * y) * (friction / size), turns)
        _start_on(world.conditions[count], active, _directed((b * x - a * y) * (1.0 / size), turns))
        world.conditions[count].softness = slip / size
        return count + 1
    _start_on(world.conditions[count], active, _directed(a, turns))
    _start_on(world.conditions[count + 1], active, _directed(b, turns))
    return count + 2


@kernel
def _directed(direction: Vec3, turns: bool) -> Spatial:
    return Spatial(direction, ZERO) if turns else Spatial(ZERO, direction)
