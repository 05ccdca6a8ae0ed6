"""Distances between geoms at a configuration, apart from any step."""

from robosim.kernels.collision.broad_phase import in_order
from robosim.kernels.collision.carriers import follow_carriers, place_geom
from robosim.kernels.collision.detection import find_contacts, take_touches
from robosim.kernels.collision.narrow.meshes import approach_mesh
from robosim.kernels.collision.narrow.pairs import add_touches
from robosim.kernels.collision.narrow.touching import touch
from robosim.kernels.language import kernel, stage
from robosim.kernels.records.scene import Geom, Scene
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import move_bodies
from robosim.tables.kinds import GeomKind


@kernel
def _start(world: World) -> None:
    for mechanism in world.mechanisms:
        move_bodies(world, mechanism)
    follow_carriers(world)
    world.scene.contact_count, world.scene.is_full = 0, False


@stage
def find_overlaps(world: World) -> None:
    """Fill `scene.contacts` with the points of the pairs that may collide, and touch or overlap."""
    _start(world)
    find_contacts(world.scene, 0.0, False, True)
    world.is_full = world.scene.is_full


@stage
def measure_links(world: World) -> None:
    """Fill `scene.contacts` with the nearest points of each pair of geoms of the two links asked for."""
    scene = world.scene
    _start(world)
    for one in scene.geoms:
        if one.link == scene.first_link:
            for other in scene.geoms:
                if other.link == scene.second_link and max(one.solid.kind, other.solid.kind) > GeomKind.PLANE:
                    first, second = in_order(one, other)
                    _measure(scene, first, second)
    world.is_full = scene.is_full


@kernel
def _measure(scene: Scene, first: Geom, second: Geom) -> None:
    place_geom(scene, first)
    place_geom(scene, second)
    bench, a, b = scene.bench, first.solid, second.solid
    a.pose, b.pose, bench.touch_count, bench.travel = first.pose, second.pose, 0, 0.0
    if a.kind == GeomKind.TRIANGLES:
        approach_mesh(bench, a, b, 1e100)
    else:
        add_touches(bench, min(a.slop, b.slop), touch(bench, a, b, 1e100))
    take_touches(scene, first, second, scene.surface, scene.contact_count, True)
