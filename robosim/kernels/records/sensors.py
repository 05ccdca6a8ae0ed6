"""The records of sensors and of rays."""

from robosim.kernels.language import Plain, Real, Record, Shared, State, Table
from robosim.kernels.math.algebra import Pose, Vec3
from robosim.kernels.records.mechanism import Actuator, Body, Coordinate, Frame, Mechanism, ScalarConstraint
from robosim.kernels.records.solids import NarrowPhaseScratch, Solid


class SensedShape(Record):
    """What a distance is measured to, or what a rangefinder's ray may meet."""

    link: int
    body: Body
    frame: Shared[Pose]
    solid: Solid

    pose: Pose


class Ray(Record):
    origin: Shared[Vec3]
    direction: Shared[Vec3]


class ContactSide(Record):
    """The geoms that a contact sensor accepts on one side of a contact."""

    first_link: int
    last_link: int
    first_geom: int
    last_geom: int


class SamplingState(State):
    wait: Real  # The steps until the next sample.


class Sampling(SamplingState):
    """A sensor's interval and delay. The sensor writes `samples`, and what arrives goes to `output`."""

    samples: Table[Real]
    history: Table[Real]
    weights: Table[Real]  # Of the present sample, and of those of the last steps.
    output: Table[Real]
    period: float  # In steps.
    needs_forces: bool
    needs_wrenches: bool


class Sensor(Record):
    """`kind` is its place in `SENSOR_KINDS`, and `data` has a bit for each of its `SENSOR_DATA`."""

    kind: int
    output: Table[Real]
    sampling: Sampling
    cutoff: float
    needs_forces: bool
    frame: Frame
    reference: Frame
    last_link: int  # Of the frame's subtree.
    field: Shared[Vec3]
    zone: Solid
    has_zone: bool
    q_index: int
    v_index: int
    mechanism: Mechanism
    coordinate: Coordinate
    limit: ScalarConstraint
    actuator: Actuator
    data: int
    slots: int
    slot_size: int
    reduction: int
    first_side: ContactSide
    second_side: ContactSide
    shapes: Table[SensedShape]
    other_shapes: Table[SensedShape]
    scratch: NarrowPhaseScratch
    reach: float
    rays: Table[Ray]
    focal_length: Shared[Vec3]
    principal_point: Shared[Vec3]


class RayCast(Plain):
    """Rays and the solids that they may hit. The arrays have a row for each world, or one for all.

    A pose has twelve numbers, and a ray six: its origin and its direction. A hit has its distance, its normal, the
    solid and the triangle.
    """

    solids: Table[Solid]
    candidates: Table[int]
    ray_count: int
    culling: float  # So far, the backs of faces are passed.
    poses: Table[float]
    rays: Table[float]
    hits: Table[float]
