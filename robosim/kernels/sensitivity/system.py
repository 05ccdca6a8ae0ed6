"""The linear system for the changes of a step's speeds and impulses:

    K δv − Pᵀ δλ = δ(spare impulses)        J δv + softness δλ = δ(lacking speeds)

K is the mass matrix with what implicit forces add. J measures the conditions, and P pushes; they differ where friction
slides. Each line holds the unknowns, and from `padded(size)` on the right-hand sides.
"""

from robosim.kernels.language import Real, Table, add_scaled, clear, kernel, padded, part, stage
from robosim.kernels.math.algebra import dot
from robosim.kernels.math.spatial import power
from robosim.kernels.records.derivatives import Condition, Solution
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.sensitivity.conditions import CONTACT, EQUALITY, SCALAR
from robosim.kernels.sensitivity.contacts import add_contact_wrench
from robosim.kernels.tree.derivatives import differentiate_tree, line_length
from robosim.tables.kinds import ConstraintKind
from robosim.tables.solver_constants import IDLE_CONDITION, REDUNDANT_CONDITION


@stage
def fill_system(world: World, solution: Solution) -> None:
    """Write the matrix, and the closed forms in the sides that have any. The last side is the tree's impulses."""
    nv, conditions, system, stride = len(world.v), solution.conditions, solution.system, solution.stride
    sides = padded(nv + len(conditions))
    clear(system)
    for mechanism in world.mechanisms:
        _add_tree(world, mechanism, solution, sides)
    for index in range(len(conditions)):
        condition, line, push = (
            conditions[index],
            part(system, (nv + index) * stride, stride),
            part(solution.ahead, 0, nv),
        )
        closes_gap = _write_entries(condition, line, push)
        line[nv + index] = condition.softness
        for place in range(nv):
            system[place * stride + nv + index] = -push[place]
            line[sides + place] = -line[place] / world.dt if closes_gap else 0.0


@kernel
def _add_tree(world: World, mechanism: Mechanism, solution: Solution, sides: int) -> None:
    nv, dt, system, stride = len(world.v), world.dt, solution.system, solution.stride
    for dof in mechanism.dofs:
        dof.response = dof.parent.response + dof.axis * ((dof.next_speed - dof.speed) / dt)
    differentiate_tree(world, mechanism)
    for dof in mechanism.dofs:
        line = part(system, dof.v_index * stride, stride)
        tree = part(world.derivative_scratch, dof.index * line_length(mechanism), 3 * len(mechanism.dofs))
        for other in mechanism.dofs:
            at = 3 * other.index
            line[other.v_index], line[sides + other.v_index] = tree[at + 2], -dt * tree[at]
            line[sides + nv + other.v_index] = tree[at + 2] - dt * tree[at + 1]
            if solution.by_mid_speeds:
                line[sides + 3 * nv + len(world.ctrl) + other.v_index] = -dt * tree[at + 1]
        line[dof.v_index] += dof.added_inertia
        line[sides + 2 * nv + dof.v_index] = dt
    for body in mechanism.bodies:
        for dof in body.dofs:
            wrench = world.partials[body.last_dof.index].composite.wrench
            system[(dof.v_index + 1) * stride - 1] = -dt * power(dof.axis, wrench)


@kernel
def _write_entries(condition: Condition, measure: Table[Real], push: Table[Real]) -> bool:
    """Write a row of J and of P. Return whether its speed is that which just closes a gap."""
    clear(push)
    if condition.kind == CONTACT:
        active = condition.active
        add_contact_wrench(measure, active.contact, condition.measure)
        add_contact_wrench(push, active.contact, condition.push)
        return active.contact.slack > 0.0 and dot(condition.measure.linear, active.normal) > 0.5
    if condition.kind == EQUALITY:
        for dof in condition.mechanism.dofs:
            push[dof.v_index] = condition.equation.entries[dof.index]
    elif condition.kind == SCALAR:
        for term in condition.constraint.coordinate.terms:
            push[term.dof.v_index] += term.coefficient
    add_scaled(measure, push, 1.0)
    return condition.kind == SCALAR and condition.constraint.kind == ConstraintKind.LIMIT


@stage
def solve_system(world: World, solution: Solution) -> None:
    """Replace the sides with the solutions. K is positive, so no lines are swapped; a redundant one gets no impulse."""
    nv, system, stride, floors = len(world.v), solution.system, solution.stride, solution.ahead
    size = nv + len(solution.conditions)
    sides = padded(size)
    for k in range(size):
        if k == nv:
            for later in range(nv, size):
                floors[later] = REDUNDANT_CONDITION * abs(system[later * (stride + 1)]) + IDLE_CONDITION
        start, pivot = k & -4, system[k * (stride + 1)]
        line = part(system, k * stride + start, stride - start)
        factor = 1.0 / pivot if k < nv or abs(pivot) > floors[k] else 0.0
        for index in range(len(line)):
            line[index] *= factor
        for later in range(k + 1, size):
            entry = system[later * stride + k]
            if entry != 0.0:
                add_scaled(part(system, later * stride + start, len(line)), line, -entry)
    for k in range(size - 1, -1, -1):
        unknown = part(system, k * stride + sides, stride - sides)
        for later in range(k + 1, size):
            entry = system[k * stride + later]
            if entry != 0.0:
                add_scaled(unknown, part(system, later * stride + sides, len(unknown)), -entry)
