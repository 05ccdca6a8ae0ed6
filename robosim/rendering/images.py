"""Images of depth, colour and links, by one ray for each pixel and one towards the sun."""

import io
import warnings
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robosim.collision.rays import RayCaster
from robosim.geometry import Shape, ShapeKind
from robosim.model.cables import cable_lines
from robosim.model.cache import kept_with
from robosim.model.core import description_of
from robosim.model.variants.arguments import within
from robosim.rendering.cameras import view_from
from robosim.rendering.drawing import Drawing
from robosim.rendering.lines import CABLE_COLOR
from robosim.rendering.parts import Part
from robosim.robot import Robot
from robosim.runtime.arguments import whole_number
from robosim.runtime.memory import require_memory
from robosim.spatial import IDENTITY, Array, inverse, transform, transform_points
from robosim.tables.rays import Target
from robosim.tables.triangles import BoxTree, box_tree, have_area

_SUN = np.array([0.3, -0.45, 0.84]) / np.linalg.norm([0.3, -0.45, 0.84])
_SKY, _FLOOR = np.array([0.93, 0.95, 0.97]), np.array([0.9, 0.91, 0.92])
_AMBIENT, _HEADLAMP, _SUNLIGHT, _SHADOW = 0.38, 0.27, 0.42, 0.3
_SKY_HIGH = 1e9  # In m.
_NEAR_SHARE, _NEAREST = 0.02, 0.01  # The near plane is at this share of the scene's radius, and at most so many metres.
_HOUSING = 0.5  # A camera sees out through the backs of faces within so many metres.
_CAMERA_FROM_OPTICAL = np.diag([1.0, -1.0, -1.0, 1.0])
_HAZE = 12.0  # The floor fades into the sky over so many of the scene's radii.


class _Pixels(NamedTuple):
    rgb: NDArray[np.uint8]
    depth: Array
    link: NDArray[np.int64]


class Image(_Pixels):
    """`rgb` (height×width×3 bytes), and for each pixel the `depth` along the view's axis in m and the `link`'s index.

    The world's own shapes have the link −1. Where nothing is seen, the depth is inf and the link −2.
    `intrinsic_matrix` is OpenCV's K (3×3), for the optical frame: x to the right, y down and z ahead.
    `world_from_optical` is the pose of that frame (4×4).
    """

    intrinsic_matrix: Array
    world_from_optical: Array
    is_orthographic: bool

    def point_cloud(self, frame: Literal["world", "optical"] = "world") -> Array:
        """Return the point that each pixel sees (height×width×3), in m; NaN where it sees nothing."""
        if frame not in ("world", "optical"):
            raise ValueError(f"frame is 'world' or 'optical', not {frame!r}")
        rows, columns = np.indices(self.depth.shape[-2:])
        points = np.stack([columns, rows, np.ones(rows.shape)], axis=-1) @ np.linalg.inv(self.intrinsic_matrix).T
        depth = np.where(np.isfinite(self.depth), self.depth, np.nan)[..., None]
        points = np.asarray(points * (depth * (0, 0, 1) + (1, 1, 0) if self.is_orthographic else depth))
        if frame == "optical":
            return points
        pose = self.world_from_optical[..., None, :3, :]
        return np.asarray(points @ pose[..., :3].swapaxes(-1, -2) + pose[..., None, :, 3])


def stacked(images: Sequence[Image]) -> Image:
    """Return one camera's images with a first axis of worlds, but for the one `intrinsic_matrix`."""
    if not images:
        raise ValueError("no world was chosen to draw")
    whole = Image(*map(np.stack, zip(*images, strict=True)))
    vars(whole).update(vars(images[0]), world_from_optical=np.stack([image.world_from_optical for image in images]))
    return whole


def renderer_of(robot: Robot, has_ground: bool) -> "Renderer":
    return kept_with(robot, ("renderer", has_ground), lambda: Renderer(Drawing(robot), 0.0 if has_ground else None))


class Renderer:
    """`floor` is the height of an endless plane that is drawn beside the robot's own."""

    def __init__(self, drawing: Drawing, floor: float | None) -> None:
        self._drawing, robot = drawing, drawing.robot
        self._parts = [part for part in drawing.parts.visuals if have_area(_triangles(part)).any()]
        trees = {part.piece: _tree_of(robot, part) for part in self._parts if part.shape is None or part.shape.mesh}
        self._forms = [trees.get(part.piece) or part.shape for part in self._parts]
        targets = [Target(p.link, p.link_from_part, f) for p, f in zip(self._parts, self._forms, strict=True) if f]
        links = (*robot.links, description_of(robot).world)
        planes = {s: link for link in links for s in link.collisions if drawing.parts.level(link, s) is not None}
        targets += [Target(link.index, shape.link_from_shape, shape) for shape, link in planes.items()]
        targets += [Target(-1, transform(position=(0, 0, floor)), Shape(ShapeKind.PLANE))] if floor is not None else []
        self._caster = RayCaster(targets)
        self._colors = np.array(
            [*(part.rgba[:3] for part in self._parts), *[_FLOOR] * (len(targets) - len(self._parts)), _SKY]
        )
        for note in drawing.notes:
            warnings.warn(note, stacklevel=2)

    def render(
        self, poses: Array, camera: str | ArrayLike | None, size: tuple[int, int], near: float | None = None
    ) -> Image:
        """`poses` are those of the links (L×4×4)."""
        if np.shape(size) != (2,):
            raise ValueError(f"size takes a width and a height in pixels, not {size!r}")
        width, height = (whole_number("size", side, 1) for side in size)
        require_memory(60 * width * height, f"an image of {width}×{height} pixels", "choose a smaller size")
        view = view_from(camera, self._drawing, poses, width / height)
        near = min(_NEAR_SHARE * self._drawing.radius, _NEAREST) if near is None else within("near", near)
        rays, depths = view.rays(width, height, near)
        hits, met = self._caster.cast(poses[None], rays[None], _HOUSING)
        colors = self._shaded(poses, rays, np.minimum(hits.distance[0], _SKY_HIGH), hits.normal[0], met[0])
        rgb = (255 * np.minimum(colors, 1.0)).astype(np.uint8)
        depth, links = (near + hits.distance[0] * depths).reshape(height, width), hits.link.reshape(height, width)
        image = Image(rgb.reshape(height, width, 3), depth, links)
        image.intrinsic_matrix = view.lens.intrinsic_matrix((width, height))
        image.world_from_optical, image.is_orthographic = view.pose @ _CAMERA_FROM_OPTICAL, view.lens.is_orthographic
        _draw_lines(image, cable_lines(self._drawing.robot, poses))
        return image

    def _shaded(self, poses: Array, rays: Array, distances: Array, normals: Array, met: NDArray[np.int64]) -> Array:
        radius, points = self._drawing.radius, rays[:, :3] + rays[:, 3:] * distances[:, None]
        sunlight = _SUNLIGHT * np.maximum(normals @ _SUN, 0.0)
        facing = np.flatnonzero((sunlight > 0) & (distances < 2 * _HAZE * radius))
        towards_sun = np.empty((1, len(facing), 6))
        towards_sun[0, :, :3], towards_sun[0, :, 3:] = (points + 1e-3 * radius * normals).take(facing, axis=0), _SUN
        sunlight[facing[self._caster.cast(poses[None], towards_sun)[1][0, :, 0] >= 0]] *= _SHADOW
        light = _AMBIENT + sunlight - _HEADLAMP * np.einsum("ni,ni->n", normals, rays[:, 3:])
        colors = self._colors.take(met[:, 0], axis=0)
        for index, (part, form) in enumerate(zip(self._parts, self._forms, strict=True)):
            if isinstance(form, BoxTree) and not part.piece.is_plain and len(own := np.flatnonzero(met[:, 0] == index)):
                pose = (poses[part.link] if part.link >= 0 else IDENTITY) @ part.link_from_part
                faces = part.piece.faces[form.order[met[own, 1]]]
                colors[own] *= _paint(self._drawing.robot, part, faces, transform_points(inverse(pose), points[own]))
        is_floor, tiles = met[:, 0] >= len(self._parts), np.floor(points[:, :2] / (2 * self._drawing.cell))
        light += is_floor * (0.16 - 0.05 * ((tiles[:, 0] + tiles[:, 1]).astype(np.int64) & 1))
        clear = np.where(is_floor | (met[:, 0] < 0), np.exp(-np.square(distances / (_HAZE * radius))), 1.0)
        colors *= light[:, None]
        colors -= _SKY
        colors *= clear[:, None]
        return np.asarray(colors + _SKY)


def _triangles(part: Part) -> Array:
    return np.asarray(part.piece.vertices[part.piece.faces])


def _tree_of(robot: Robot, part: Part) -> BoxTree:
    def build() -> BoxTree:
        kept = np.flatnonzero(have_area(_triangles(part)))
        tree = box_tree(_triangles(part)[kept])
        return tree._replace(order=kept[tree.order])

    return kept_with(robot, ("drawn triangles", part.piece), build)


def _paint(robot: Robot, part: Part, faces: NDArray[np.int64], points: Array) -> Array:
    """Return the colours of a piece's vertices or texture at points of these faces."""
    from PIL import Image as Picture

    piece = part.piece
    corners = piece.vertices[faces] - points[:, None]
    areas = np.linalg.norm(np.cross(np.roll(corners, 1, axis=1), np.roll(corners, 2, axis=1)), axis=2, keepdims=True)
    weights = areas / areas.sum(axis=1, keepdims=True)
    if piece.png is None or piece.uv is None:
        return np.asarray((np.asarray(piece.colors)[faces, :3] * weights).sum(axis=1) / 255)
    png = io.BytesIO(piece.png)
    texture = kept_with(robot, ("texture", piece), lambda: np.asarray(Picture.open(png).convert("RGB"))[::-1])
    columns, rows = (np.nan_to_num((piece.uv[faces] * weights).sum(axis=1)) % 1 * texture.shape[1::-1]).astype(int).T
    return np.asarray(texture[rows % texture.shape[0], columns % texture.shape[1]] / 255)


def _draw_lines(image: Image, lines: Array) -> None:
    """Colour the pixels in which a line (n×2×3) is nearest. Lines are too thin to have a depth."""
    height, width = image.depth.shape
    ends = transform_points(inverse(image.world_from_optical), lines.reshape(-1, 3))
    shares = np.linspace(0, 1, 2 * max(width, height))
    points = (ends[::2, None] + (ends[1::2] - ends[::2])[:, None] * shares[:, None]).reshape(-1, 3)
    x, y, z = points[points[:, 2] > 1e-9].T
    scale = 1.0 if image.is_orthographic else 1 / z
    columns, rows, _ = np.rint(image.intrinsic_matrix @ [x * scale, y * scale, np.ones(len(z))]).astype(int)
    is_inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    columns, rows, depths = columns[is_inside], rows[is_inside], z[is_inside]
    is_seen = 0.995 * depths < image.depth[rows, columns]
    image.rgb[rows[is_seen], columns[is_seen]] = CABLE_COLOR
