"""Sensors and cameras."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from robosim.diagnostics import NOWHERE, Source
from robosim.schema import bookkeeping, declare, record
from robosim.spatial import Array


class SensorKind(NamedTuple):
    """How many numbers it gives, the kind of thing that it `measures`, and whether those follow from the next step."""

    size: int
    measures: str
    needs_forces: bool = False


def _kinds(names: str, size: int, measures: str, needs_forces: bool = False) -> dict[str, SensorKind]:
    return dict.fromkeys(names.split(), SensorKind(size, measures, needs_forces))


# The sensors that are simulated. `kernels.readings` has a function for each.
SENSOR_KINDS = {
    **_kinds("rangefinder", 1, "site"),
    **_kinds("touch", 1, "site", needs_forces=True),
    **_kinds("velocimeter gyro magnetometer", 3, "site"),
    **_kinds("accelerometer force torque", 3, "site", needs_forces=True),
    **_kinds("jointpos jointvel jointlimitpos jointlimitvel", 1, "joint"),
    **_kinds("jointactuatorfrc jointlimitfrc", 1, "joint", needs_forces=True),
    **_kinds("ballquat", 4, "joint"),
    **_kinds("ballangvel", 3, "joint"),
    **_kinds("tendonpos tendonvel tendonlimitpos tendonlimitvel", 1, "tendon"),
    **_kinds("tendonactuatorfrc tendonlimitfrc", 1, "tendon", needs_forces=True),
    **_kinds("actuatorpos actuatorvel", 1, "actuator"),
    **_kinds("actuatorfrc", 1, "actuator", needs_forces=True),
    **_kinds("insidesite", 1, "frame"),
    **_kinds("framequat", 4, "frame"),
    **_kinds("framepos framexaxis frameyaxis framezaxis framelinvel frameangvel", 3, "frame"),
    **_kinds("framelinacc frameangacc", 3, "frame", needs_forces=True),
    **_kinds("subtreecom subtreelinvel subtreeangmom", 3, "link"),
    **_kinds("clock e_potential e_kinetic", 1, ""),
    **_kinds("contact", 1, "shapes", needs_forces=True),
    **_kinds("distance", 1, "shapes"),
    **_kinds("normal", 3, "shapes"),
    **_kinds("fromto", 6, "shapes"),
    **_kinds("camprojection", 2, "site"),
}
# What some kinds can be asked for as `data`, in order and with the sizes. The first is the default.
SENSOR_DATA: Mapping[str, Mapping[str, int]] = {
    kind: {word: 1 if word in ("found", "dist", "depth") else 3 for word in words.split()}
    for kind, words in (
        ("contact", "found force torque dist pos normal tangent linvel angvel"),
        ("rangefinder", "dist dir origin point normal depth"),
    )
}
REDUCTIONS = "none", "mindist", "maxforce", "netforce"
# The kinds of `Reference` that have a frame, by MJCF's word.
FRAME_KINDS = {"body": "inertial", "xbody": "link", "geom": "shape", "site": "site", "camera": "camera"}


class Reference(NamedTuple):
    """An element by its kind and name.

    The kinds are "link", "inertial" (a link's centre of mass and principal axes), "subtree" (a link and all below
    it), "site", "shape", "camera", "joint", "tendon" and "actuator".
    """

    kind: str
    name: str

    @property
    def is_link(self) -> bool:
        """Whether its name is that of a link."""
        return self.kind in ("link", "inertial", "subtree")


@record()
class Sensor:
    """One of MJCF's sensors, which gives `size` entries of `sensordata`. `kind` is its tag, such as "gyro".

    It measures its `subject`, as seen from the `reference` if there is one. Readings are clipped at ±`cutoff`, unless
    that is zero. One that is not `is_simulated` keeps its place and reads zero.
    A contact sensor or rangefinder gives the `data` that it names, for each of its `slots`: contacts that its
    `reduction` chooses, or pixels.
    With an `interval`, a period and the time of the last sample before the start, it holds each sample for that
    period. Its readings come `delay` late, and are zero until then. All three are in s.
    """

    name: str
    kind: str
    size: int
    subject: Reference | None = None
    reference: Reference | None = None
    cutoff: float = 0.0
    is_simulated: bool = True
    source: Source = bookkeeping(NOWHERE)
    data: tuple[str, ...] = ()
    slots: int = 1
    reduction: str = declare("none", mjcf="reduce", choices=" ".join(REDUCTIONS))
    delay: float = declare(0.0, "s", mjcf="delay")
    interval: tuple[float, float] = declare((0.0, 0.0), "s", mjcf="interval")
    interpolation: str = declare("zoh", mjcf="interp", choices="zoh linear cubic")


@record(eq=False)
class Camera:
    """A camera on a link, or on the world if `link` is None. It looks along its −z, with y up.

    `link_from_camera` is 4×4, in m. `field_of_view` is the picture's height: in radians or, if it `is_orthographic`,
    in m. `mode` is MJCF's: "fixed"; "track" or "trackcom", which follow the link or its subtree without turning; or
    "targetbody" or "targetbodycom", which turn towards the `target` link.
    A calibrated camera has a `sensor_size`, a `focal_length` and the offset of its `principal_point`, each across and
    up and in m; they take the place of the field of view. `resolution` is the width and height for sensors.
    """

    name: str
    link: str | None
    link_from_camera: Array
    field_of_view: float
    is_orthographic: bool = False
    mode: str = "fixed"
    target: str | None = None
    source: Source = bookkeeping(NOWHERE)
    resolution: tuple[int, int] = declare((1, 1), mjcf="resolution")
    sensor_size: tuple[float, float] = declare((0.0, 0.0), "m", mjcf="sensorsize")
    focal_length: tuple[float, float] = declare((0.0, 0.0), "m", mjcf="focal")
    principal_point: tuple[float, float] = declare((0.0, 0.0), "m", mjcf="principal")

    @property
    def is_calibrated(self) -> bool:
        """Whether it has a sensor size and focal lengths."""
        return min(*self.sensor_size, *self.focal_length) > 0 and not self.is_orthographic

    def intrinsic_matrix(self, size: tuple[int, int] | None = None) -> Array:
        """Return OpenCV's K (3×3) for an image of this width and height, by default the `resolution`.

        It takes points with x to the right, y down and z ahead, and gives pixels whose centres are whole numbers.
        An orthographic camera's takes (x, y, 1).
        """
        pixels = np.array(self.resolution if size is None else size, dtype=np.float64)
        if pixels.shape != (2,) or not (pixels >= 1).all():
            raise ValueError(f"size takes a width and a height in pixels, not {size!r}")
        height = self.field_of_view if self.is_orthographic else 2 * math.tan(self.field_of_view / 2)
        focal, center = np.full(2, pixels[1] / height), (pixels - 1) / 2
        if self.is_calibrated:
            density = pixels / self.sensor_size
            focal, center = density * self.focal_length, center - density * self.principal_point
        return np.array([[focal[0], 0.0, center[0]], [0.0, focal[1], center[1]], [0.0, 0.0, 1.0]])


def pixel_rays(intrinsic_matrix: Array, size: tuple[int, int], is_orthographic: bool) -> Array:
    """Return an origin and a unit direction in a camera's frame for each pixel (n×6), row by row."""
    (fx, _, cx), (_, fy, cy), _ = intrinsic_matrix
    x, y = np.meshgrid((np.arange(size[0]) - cx) / fx, (cy - np.arange(size[1])) / fy)
    across, ahead = np.c_[x.ravel(), y.ravel(), np.zeros(x.size)], np.tile((0.0, 0.0, -1.0), (x.size, 1))
    if is_orthographic:
        return np.asarray(np.c_[across, ahead])
    return np.asarray(np.c_[0 * across, (ahead + across) / np.linalg.norm(ahead + across, axis=1, keepdims=True)])
