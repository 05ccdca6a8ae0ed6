"""Paths by RRT-Connect (Kuffner and LaValle), and their shortening."""

from robosim.kernels.language import Table, floor, kernel, one_world_stage, stage
from robosim.kernels.planning.edges import aim_along, go_along, is_edge_free
from robosim.kernels.planning.steering import add_node, distance, draw, node, walk
from robosim.kernels.queries.distances import place_geoms
from robosim.kernels.records.search import SearchTree
from robosim.kernels.records.world import World

_FAR = 1e100
_WORTHWHILE = 0.01  # A shortcut must save this share of the path.


@one_world_stage
def first_blocked(world: World) -> int:
    """Return the first edge of `path` that is not free, or −1."""
    path = world.search.path
    place_geoms(world)
    for index in range(path.count - 1):
        if not is_edge_free(world, node(world, path, index), node(world, path, index + 1)):
            return index
    return -1


@one_world_stage
def grow_trees(world: World, rounds: int) -> int:
    """Grow the smaller tree towards random places, and the other towards it. Return 1 once `path` joins their roots."""
    search = world.search
    place_geoms(world)
    is_first = search.from_start.count == search.from_goal.count == 1
    if is_first and walk(world, search.from_start, 0, node(world, search.from_goal, 0), _FAR, _FAR):
        return _join(world, search.from_start.count - 1, 0)
    for _ in range(rounds):
        one, other = search.from_start, search.from_goal
        if max(one.count, other.count) == len(one.parents):
            one.count = other.count = 1
        if other.count <= one.count:
            one, other = other, one
        for index in range(len(search.aim)):
            search.aim[index] = search.lower[index] + draw(search) * (search.upper[index] - search.lower[index])
        count, start = one.count, _nearest(world, one, search.aim)
        for body in world.mechanisms[0].turning_bodies:  # Quaternions only follow.
            first = world.mechanisms[0].bodies[body].last_dof.q_index - 3
            for index in range(first, first + 4):
                search.aim[index] = node(world, one, start)[index]
        walk(world, one, start, search.aim, search.stride, search.stride)
        if one.count > count:
            newest = node(world, one, one.count - 1)
            if walk(world, other, _nearest(world, other, newest), newest, _FAR, search.stride):
                return _join(world, search.from_start.count - 1, search.from_goal.count - 1)
    return 0


@stage
def _nearest(world: World, tree: SearchTree, q: Table[float]) -> int:
    best, least, weights, size = 0, _FAR, world.search.weights, len(q)
    for index in range(tree.count):
        square = 0.0
        for entry in range(size):
            square += (weights[entry] * (tree.nodes[index * size + entry] - q[entry])) ** 2
        if square < least:
            best, least = index, square
    return best


@stage
def _join(world: World, last: int, first: int) -> int:
    """The two nodes are the same configuration."""
    search = world.search
    search.path.count = search.detour.count = 0
    last = search.from_start.parents[last]
    while last >= 0:
        add_node(search.detour, node(world, search.from_start, last), -1)
        last = search.from_start.parents[last]
    for index in range(search.detour.count - 1, -1, -1):
        add_node(search.path, node(world, search.detour, index), -1)
    while first >= 0:
        add_node(search.path, node(world, search.from_goal, first), -1)
        first = search.from_goal.parents[first]
    return 1


@one_world_stage
def shorten_path(world: World, tries: int) -> int:
    """Skip the waypoints that can be skipped, cut between random places, and skip again."""
    path = world.search.path
    _skip_waypoints(world)
    for _ in range(tries if path.count > 2 else 0):
        one, other = draw(world.search) * (path.count - 1), draw(world.search) * (path.count - 1)
        if world.search.is_curved:
            one, other = floor(one + 0.5), floor(other + 0.5)
        _cut(world, min(one, other), max(one, other), _WORTHWHILE)
    _skip_waypoints(world)
    return path.count


@kernel
def _skip_waypoints(world: World) -> None:
    path, start = world.search.path, 0
    while start < path.count - 2 and not world.search.is_curved:
        end = path.count - 1
        while end > start + 1 and not _cut(world, start, end, -1e-9):
            end -= 1
        start += 1


@kernel
def _length(world: World, tree: SearchTree, first: int, last: int) -> float:
    length = 0.0
    for index in range(first, last):
        length += distance(world.search, node(world, tree, index), node(world, tree, index + 1))
    return length


@kernel
def _go_to(world: World, place: float) -> None:
    """Set `q` to a place on the path, counted in edges."""
    path = world.search.path
    here = node(world, path, int(place))
    aim_along(world, here, node(world, path, min(int(place) + 1, path.count - 1)))
    go_along(world, here, place - int(place))


@stage
def _cut(world: World, start: float, end: float, saving: float) -> bool:
    """Replace the path between two places by a direct way, if that is free and saves this share of all of it."""
    search, path, detour = world.search, world.search.path, world.search.detour
    first, last = int(start) + 1, int(end) - (end == int(end))  # The waypoints in between.
    if last < first:
        return False
    _go_to(world, end)
    for index in range(len(search.aim)):
        search.aim[index] = world.q[index]
    _go_to(world, start)
    detour.count = 0
    add_node(detour, world.q, -1)
    longest = distance(search, node(world, detour, 0), node(world, path, first)) + _length(world, path, first, last)
    longest += distance(search, node(world, path, last), search.aim) - saving * _length(world, path, 0, path.count - 1)
    if distance(search, node(world, detour, 0), search.aim) > longest or not walk(
        world, detour, 0, search.aim, _FAR, _FAR
    ):
        return False
    if _length(world, detour, 0, detour.count - 1) > longest or path.count + detour.count > len(path.parents):
        return False
    detour.count -= end == int(end)
    for index in range(last + 1, path.count):
        add_node(detour, node(world, path, index), -1)
    path.count = first
    for index in range(int(start == int(start)), detour.count):
        add_node(path, node(world, detour, index), -1)
    return True
