"""The points that one pair of geoms shares, and the choice of four that hold it as well as all would."""

from robosim.kernels.algebra import Vec3, cross, dot
from robosim.kernels.contacts.records import Scene
from robosim.kernels.language import Real, Table, kernel, part, stage

# A later point must be better by this factor, so that rounding does not change the choice from step to step.
_CLEARLY = 1.001


@kernel
def add_point(scene: Scene, on_first: Vec3, normal: Vec3, gap: float, margin: float) -> None:
    """Add the point half way across the gap, if the gap is within the margin."""
    if gap <= margin:
        scene.points[scene.point_count], scene.gaps[scene.point_count] = on_first + normal * (0.5 * gap), gap
        scene.point_count += 1


@kernel
def least_gap(scene: Scene) -> float:
    least = 1e300
    for index in range(scene.point_count):
        least = min(least, scene.gaps[index])
    return least


@kernel
def keep_four(scene: Scene, start: int, normal: Vec3, slop: float) -> None:
    """Thin out the points from `start` on."""
    count = scene.point_count - start
    if count > 4:
        _bring_forward(part(scene.points, start, count), part(scene.gaps, start, count), normal, slop)
        scene.point_count = start + 4


@stage
def _bring_forward(points: Table[Vec3], gaps: Table[Real], normal: Vec3, slop: float) -> None:
    """Put first the deepest point, the one farthest from it, and the farthest on each side of their line."""
    for slot in range(4):
        side = cross(normal, points[1] - points[0]) * (1.0 if slot == 2 else -1.0)
        best, highest = slot, 0.0
        for index in range(slot, len(points)):
            offset = points[index] - points[0]
            score = dot(offset, offset if slot == 1 else side)
            is_better = gaps[index] < gaps[best] - 0.1 * slop if slot == 0 else score > highest * _CLEARLY
            if is_better:
                best, highest = index, score
        points[slot], points[best], gaps[slot], gaps[best] = points[best], points[slot], gaps[best], gaps[slot]
