"""The points that one pair of geoms shares, and the choice of four that hold it as well as all would."""

from robosim.kernels.algebra import Vec3, cross, dot
from robosim.kernels.contacts.records import Scene
from robosim.kernels.language import kernel, stage

# A later point must be better by this factor, so that rounding does not change the choice from step to step.
_CLEARLY = 1.001


@kernel
def add_point(scene: Scene, on_first: Vec3, normal: Vec3, gap: float, margin: float) -> None:
    """Add the point half way across the gap, if the gap is within the margin."""
    if gap <= margin:
        scene.points[scene.point_count], scene.gaps[scene.point_count] = on_first + normal * (0.5 * gap), gap
        scene.point_count += 1


@kernel
def _move_to(scene: Scene, index: int, slot: int) -> None:
    scene.points[slot], scene.points[index] = scene.points[index], scene.points[slot]
    scene.gaps[slot], scene.gaps[index] = scene.gaps[index], scene.gaps[slot]


@stage
def keep_four(scene: Scene, normal: Vec3, slop: float) -> None:
    """Keep the deepest point, the one farthest from it, and the farthest on each side of their line."""
    points, deepest = scene.points, 0
    for index in range(1, scene.point_count):
        if scene.gaps[index] < scene.gaps[deepest] - 0.1 * slop:
            deepest = index
    _move_to(scene, deepest, 0)
    for slot in range(1, 4):
        side = cross(normal, points[1] - points[0]) * (1.0 if slot == 2 else -1.0)
        best, highest = slot, 0.0
        for index in range(slot, scene.point_count):
            offset = points[index] - points[0]
            score = dot(offset, offset if slot == 1 else side)
            if score > highest * _CLEARLY:
                best, highest = index, score
        _move_to(scene, best, slot)
    scene.point_count = 4
