"""The records of sensors and of rays."""

from robosim.kernels.language import Plain, Record, Shared, Table
from robosim.kernels.math.algebra import Vec3
from robosim.kernels.records.mechanism import Actuator, Coordinate, Frame, Mechanism, ScalarConstraint
from robosim.kernels.records.solids import Solid


class Sensor(Record):
    """It writes `world.sensordata` from `start` on. `kind` is its place in `SENSOR_KINDS`."""

    kind: int
    start: int
    cutoff: float
    needs_forces: bool
    frame: Frame
    reference: Frame
    last_link: int  # Of the frame's subtree.
    field: Shared[Vec3]
    zone: Solid
    q_index: int
    v_index: int
    mechanism: Mechanism
    coordinate: Coordinate
    limit: ScalarConstraint
    actuator: Actuator


class RayCast(Plain):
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
