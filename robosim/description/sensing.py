"""Sensors and cameras."""

from dataclasses import dataclass
from typing import NamedTuple

from robosim.diagnostics import NOWHERE, Source
from robosim.spatial import Array


def _kinds(size: int, measured: str, names: str) -> dict[str, tuple[int, str]]:
    return dict.fromkeys(names.split(), (size, measured))


# The sensors that are simulated: how many numbers each gives, and the kind of thing that it measures.
SENSOR_KINDS = {
    **_kinds(1, "site", "touch rangefinder"),
    **_kinds(3, "site", "accelerometer velocimeter gyro force torque magnetometer"),
    **_kinds(1, "joint", "jointpos jointvel jointactuatorfrc jointlimitpos jointlimitvel jointlimitfrc"),
    **_kinds(4, "joint", "ballquat"),
    **_kinds(3, "joint", "ballangvel"),
    **_kinds(1, "tendon", "tendonpos tendonvel tendonactuatorfrc tendonlimitpos tendonlimitvel tendonlimitfrc"),
    **_kinds(1, "actuator", "actuatorpos actuatorvel actuatorfrc"),
    **_kinds(1, "frame", "insidesite"),
    **_kinds(4, "frame", "framequat"),
    **_kinds(3, "frame", "framepos framexaxis frameyaxis framezaxis framelinvel frameangvel framelinacc frameangacc"),
    **_kinds(3, "link", "subtreecom subtreelinvel subtreeangmom"),
    **_kinds(1, "", "clock e_potential e_kinetic"),
}
# The kinds of `Reference` that have a frame, by MJCF's word.
FRAME_KINDS = {"body": "inertial", "xbody": "link", "geom": "shape", "site": "site", "camera": "camera"}


class Reference(NamedTuple):
    """An element by its kind and name.

    The kinds are "link", "inertial" (a link's centre of mass and principal axes), "site", "shape", "camera", "joint",
    "tendon" and "actuator".
    """

    kind: str
    name: str


@dataclass(frozen=True, slots=True)
class Sensor:
    """One of MJCF's sensors, which gives `size` entries of `sensordata`. `kind` is its tag, such as "gyro".

    It measures its `subject`, as seen from the `reference` if there is one. Readings are clipped at ±`cutoff`, unless
    that is zero. One that is not `is_simulated` keeps its place and reads zero.
    """

    name: str
    kind: str
    size: int
    subject: Reference | None = None
    reference: Reference | None = None
    cutoff: float = 0.0
    is_simulated: bool = True
    source: Source = NOWHERE


@dataclass(frozen=True, slots=True, eq=False)
class Camera:
    """A camera on a link, or on the world if `link` is None. It looks along its −z, with y up.

    `link_from_camera` is 4×4, in m. `field_of_view` is the picture's height: in radians or, if it `is_orthographic`,
    in m. `mode` is MJCF's: "fixed"; "track" or "trackcom", which follow the link or its subtree without turning; or
    "targetbody" or "targetbodycom", which turn towards the `target` link.
    """

    name: str
    link: str | None
    link_from_camera: Array
    field_of_view: float
    is_orthographic: bool = False
    mode: str = "fixed"
    target: str | None = None
    source: Source = NOWHERE
