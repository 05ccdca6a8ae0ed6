"""The records of sensors and of rays."""

from robosim.kernels.language import Plain, Record, Shared, Table
from robosim.kernels.math.algebra import Vec3
from robosim.kernels.math.spatial import BodyMass
from robosim.kernels.records.mechanism import Actuator, Body, Coordinate, Frame, Law, Load, Mechanism
from robosim.kernels.records.solids import Solid


class Share(Record):
    """A link of a subtree. If the whole body is in that, its first link `is_whole` and the others have no mass."""

    body: Body
    load: Load
    is_whole: bool
    mass: Shared[BodyMass]


class Sensor(Record):
    """It writes `world.sensordata` from `start` on. `index` is its entry of `q` or `v`, or its axis."""

    kind: int
    start: int
    size: int
    index: int
    frame: Frame
    reference: Frame
    in_own_axes: bool
    field: Shared[Vec3]
    zone: Solid
    first_link: int
    last_link: int
    shares: Table[Share]
    mechanism: Mechanism
    coordinate: Coordinate
    limit: Law
    actuator: Actuator


class Sight(Plain):
    """Rays and the solids that they may hit. The arrays have a row for each world, or one for all.

    A pose has twelve numbers, and a ray six: its origin and its direction. A hit has its distance, its normal, the
    solid and the triangle.
    """

    solids: Table[Solid]
    candidates: Table[int]
    ray_count: int
    poses: Table[float]
    rays: Table[float]
    hits: Table[float]
