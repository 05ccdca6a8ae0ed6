"""Sensors and cameras."""

from typing import NamedTuple

from robosim.diagnostics import NOWHERE, Source
from robosim.schema import bookkeeping, record
from robosim.spatial import Array


class SensorKind(NamedTuple):
    """How many numbers it gives, the kind of thing that it `measures`, and whether those follow from the next step."""

    size: int
    measures: str
    needs_forces: bool = False


def _kinds(names: str, size: int, measures: str, needs_forces: bool = False) -> dict[str, SensorKind]:
    return dict.fromkeys(names.split(), SensorKind(size, measures, needs_forces))


# The sensors that are simulated. `kernels.readings.sensors` has a function for each, but for the rangefinder.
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


@record()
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
    source: Source = bookkeeping(NOWHERE)


@record(eq=False)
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
    source: Source = bookkeeping(NOWHERE)
