"""Steps from node to node that keep the loops and couplings closed, and the limits."""

from robosim.kernels.constraints.coordinates import measure_coordinates
from robosim.kernels.constraints.equalities import build_equations, pick_strong_directions
from robosim.kernels.language import Table, kernel, part, sqrt, stage
from robosim.kernels.planning.edges import aim_along, go_along, is_edge_free
from robosim.kernels.records.search import Search, SearchTree
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import displace, forward_kinematics
from robosim.tables.solver_constants import SPEED_CUTOFF

_CORRECTIONS = 12
_CLOSED, _ROUNDING = 1e-9, 1e-6
CURVED_STRIDE = 0.04  # Between nodes that are this far apart, a loop opens by about 2e-4 of its size.


@kernel
def node(world: World, tree: SearchTree, index: int) -> Table[float]:
    return part(tree.nodes, index * len(world.q), len(world.q))


@kernel
def distance(search: Search, start: Table[float], end: Table[float]) -> float:
    square = 0.0
    for index in range(len(start)):
        square += (search.weights[index] * (end[index] - start[index])) ** 2
    return sqrt(square)


@kernel
def draw(search: Search) -> float:
    """Return a number from 0 to 1, by Knuth's linear congruence."""
    search.random = search.random * 6364136223846793005 + 1442695040888963407
    return ((search.random >> 11) & ((1 << 53) - 1)) / (1 << 53)


@kernel
def add_node(tree: SearchTree, q: Table[float], parent: int) -> None:
    for index in range(len(q)):
        tree.nodes[tree.count * len(q) + index] = q[index]
    tree.parents[tree.count] = parent
    tree.count += 1


@stage
def close_loops(world: World) -> int:
    """Close the loops and couplings by the shortest move of `q`, and return 1 if they and all limits then hold."""
    mechanism, weights = world.mechanisms[0], world.search.weights
    for correction in range(_CORRECTIONS + 1):
        if len(mechanism.cycles) or mechanism.has_cables:
            forward_kinematics(world, mechanism)
        measure_coordinates(world, mechanism)
        build_equations(mechanism, True)
        error = 0.0
        for equation in mechanism.equations:
            is_movable = False
            for dof in mechanism.dofs:
                equation.entries[dof.index] *= weights[dof.q_index] > 0.0
                is_movable |= equation.entries[dof.index] != 0.0
            equation.wanted, error = -equation.error, max(abs(equation.error) if is_movable else 0.0, error)
        if error < _CLOSED + 3.0 * mechanism.noise:
            break
        if correction == _CORRECTIONS:
            return 0
        pick_strong_directions(mechanism, min(max(10.0 * error, SPEED_CUTOFF), 0.03))
        for dof in mechanism.dofs:
            dof.displacement = 0.0
            for direction in part(mechanism.basis, 0, mechanism.rank):
                dof.displacement += direction.entries[dof.index] * direction.wanted * direction.inverse_size * dof.scale
        displace(world, mechanism, True)
    for constraint in mechanism.limits:
        is_held = constraint.q_index >= 0 and weights[constraint.q_index] == 0.0
        if not (is_held or constraint.lower - _ROUNDING <= constraint.coordinate.value <= constraint.upper + _ROUNDING):
            return 0
    return 1


@stage
def walk(world: World, tree: SearchTree, start: int, aim: Table[float], farthest: float, stride: float) -> bool:
    """Add nodes from one of the tree's towards the aim, for as long as the way is free. Say whether they got there."""
    search, walked = world.search, 0.0
    stride = CURVED_STRIDE if search.is_curved else stride
    while walked < 0.999 * farthest and tree.count < len(tree.parents):
        here = node(world, tree, start)
        left = distance(search, here, aim)
        aim_along(world, here, aim)
        go_along(world, here, min(stride / (left + 1e-300), 1.0))
        if not close_loops(world):
            return False
        add_node(tree, world.q, start)
        reached = node(world, tree, tree.count - 1)
        nearer = distance(search, reached, aim)
        has_jumped = search.is_curved and distance(search, here, reached) > 2.0 * stride
        if has_jumped or nearer > max(left - 0.05 * stride, _ROUNDING) or not is_edge_free(world, here, reached):
            tree.count -= 1
            return False
        if nearer <= _ROUNDING:
            return True
        start, walked = tree.count - 1, walked + stride
    return False
