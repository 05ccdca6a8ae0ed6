"""Collisions and distances between geoms at a configuration, apart from any step."""

from robosim.kernels.collision.broad_phase import in_order, may_touch
from robosim.kernels.collision.detection import take_manifold
from robosim.kernels.collision.gaps import gap_between_boxes, gap_between_solids, offset_from_box
from robosim.kernels.collision.narrow.dispatch import collide
from robosim.kernels.collision.narrow.meshes import approach_mesh
from robosim.kernels.collision.narrow.pairs import add_to_manifold
from robosim.kernels.language import any_lane, kernel, lane_count, no, one_world_stage, only, pick, select, stage
from robosim.kernels.math.algebra import dot
from robosim.kernels.records.scene import Geom
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import forward_kinematics, world_pose
from robosim.tables.kinds import GeomKind


@one_world_stage
def list_pairs(world: World) -> None:
    """Count the pairs that may collide, and write those that fit."""
    geoms, search, count = world.scene.geoms, world.search, 0
    for a in geoms:
        for b in geoms:
            is_smaller = (a.solid.radius, a.index) < (b.solid.radius, b.index)
            if is_smaller and max(a.solid.kind, b.solid.kind) > GeomKind.PLANE and may_touch(a, b):
                if 2 * count < len(search.pairs):
                    search.pairs[2 * count], search.pairs[2 * count + 1] = a.index, b.index
                count += 1
    search.pair_count = count


@stage
def place_geoms(world: World) -> None:
    forward_kinematics(world, world.mechanisms[0])
    for geom in world.scene.geoms:
        geom.pose = world_pose(geom.body, geom.frame)


@kernel
def margin_of(world: World, pair: int) -> float:
    return world.search.margin if pair < world.search.pair_count - world.search.spared else 0.0


@kernel
def least_gap(margin: float, small: Geom, large: Geom) -> float:
    """What merely rests on something does not collide with it."""
    return margin - min(small.solid.slop, large.solid.slop)


@stage
def find_collision(world: World) -> None:
    """Set `output[0]` to 1 where some pair collides, and `search.culprit` to one that does."""
    place_geoms(world)
    scene, search, is_free = world.scene, world.search, True
    for index in range(search.pair_count):
        small, large = scene.geoms[search.pairs[2 * index]], scene.geoms[search.pairs[2 * index + 1]]
        margin = margin_of(world, index)
        offset, reach = offset_from_box(small, large), small.solid.radius + large.solid.rounding + margin
        is_near = is_free & no(dot(offset, offset) > reach * reach)
        if any_lane(is_near):
            is_near &= no(gap_between_boxes(small, large, offset)[0] > margin)
            for lane in range(lane_count(world) if any_lane(is_near) else 0):
                if pick(is_near, lane):
                    small.solid.pose, large.solid.pose = pick(small.pose, lane), pick(large.pose, lane)
                    least = least_gap(margin, small, large)
                    if gap_between_solids(scene.scratch, small.solid, large.solid, least, margin)[0] < least:
                        is_free, search.culprit = is_free & no(only(world, lane)), index
            if not any_lane(is_free):
                break
    world.output[0] = select(is_free, 0.0, 1.0)


@one_world_stage
def measure_pairs(world: World) -> None:
    """Fill `scene.contacts` with the nearest points of each pair that is within the margin."""
    place_geoms(world)
    scene, search, scratch = world.scene, world.search, world.scene.scratch
    scene.contact_count, scene.is_full = 0, False
    for index in range(search.pair_count):
        small, large = scene.geoms[search.pairs[2 * index]], scene.geoms[search.pairs[2 * index + 1]]
        if not gap_between_boxes(small, large, offset_from_box(small, large))[0] > search.margin:
            first, second = in_order(small, large)
            a, b = first.solid, second.solid
            a.pose, b.pose, scratch.manifold_size, scratch.travel = first.pose, second.pose, 0, 0.0
            if a.kind == GeomKind.TRIANGLES:
                approach_mesh(scratch, a, b, search.margin, -1e100)
            else:
                normal = collide(scratch, a, b, search.margin)
                if scratch.point_count:
                    add_to_manifold(scratch, min(a.slop, b.slop), normal)
            take_manifold(scene, first, second, scene.surface, scene.contact_count, True)
    world.is_full = scene.is_full
