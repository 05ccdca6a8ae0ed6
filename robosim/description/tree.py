"""Links, joints and sites."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from math import inf
from typing import TYPE_CHECKING

from robosim._moved import with_defaults
from robosim.diagnostics import NOWHERE, Source
from robosim.geometry import Shape, ShapeKind
from robosim.geometry.shapes import SOLIMP, SOLREF
from robosim.geometry.tessellation import in_link_frame
from robosim.spatial import IDENTITY, ZERO_MATRIX, ZERO_VECTOR, Array

if TYPE_CHECKING:
    import trimesh

SITE_SIZE = (0.005, 0.005, 0.005)
WORLD = "world"


class JointType(Enum):
    """How a joint lets its link move. A `CYCLE` joint has no coordinates: it closes a loop."""

    FREE = "free"
    REVOLUTE = "revolute"
    PRISMATIC = "prismatic"
    SPHERICAL = "spherical"
    FIXED = "fixed"
    CYCLE = "cycle"


class CycleKind(Enum):
    """The motion that a cycle joint leaves between its two links."""

    BALL = "ball"
    HINGE = "hinge"
    SLIDER = "slider"
    WELD = "weld"


_COORDINATES = {
    JointType.FREE: (7, 6),
    JointType.REVOLUTE: (1, 1),
    JointType.PRISMATIC: (1, 1),
    JointType.SPHERICAL: (4, 3),
    JointType.FIXED: (0, 0),
    JointType.CYCLE: (0, 0),
}


@dataclass(frozen=True, slots=True, eq=False)
class Link:
    """A rigid body: `mass` in kg, `center_of_mass` (3) in m, `inertia` (3×3) in kg m² about it, in link axes.

    `gravity_compensation` is the share of its weight that a passive force carries. Links with the same
    `collision_group` pass through each other unless a simulation asks for self-collision. `is_filler` marks a
    massless link put between the joints of one body. `sources` locates the parts of the element, by tag.
    `axes` (3×3) are the principal axes of the inertia, if the file gives them.
    """

    name: str
    mass: float = 0.0
    center_of_mass: Array = field(default_factory=lambda: ZERO_VECTOR)
    inertia: Array = field(default_factory=lambda: ZERO_MATRIX)
    visuals: tuple[Shape, ...] = ()
    collisions: tuple[Shape, ...] = ()
    gravity_compensation: float = 0.0
    collision_group: str | None = None
    is_mocap: bool = False
    is_filler: bool = False
    source: Source = NOWHERE
    sources: Mapping[str, Source] = field(default_factory=dict)
    index: int = -1
    axes: Array | None = None

    __setstate__ = with_defaults

    @property
    def collision_mesh(self) -> "trimesh.Trimesh | None":
        """All collision shapes as one new mesh, in metres in the link frame; None if there are none."""
        return in_link_frame(self.collisions)

    @property
    def visual_mesh(self) -> "trimesh.Trimesh | None":
        """All visual shapes as one new mesh, in metres in the link frame; None if there are none."""
        return in_link_frame(self.visuals)


@dataclass(frozen=True, slots=True, eq=False)
class Joint:
    """A joint between the links named `parent` and `child`; None is the world. SI units, radians.

    The child's pose in its parent is `parent_link_from_joint @ motion @ joint_from_child_link`. A one-axis
    joint moves along `axis` by `q - reference`. A free joint's parent is fixed to the world, its `q` is the
    link's pose in the world, and its frames give the rest pose. A spherical joint's `upper` bounds its whole
    angle. A cycle's limits count from where its two frames coincide. No limit is ±inf.

    A spring of `stiffness` rests at `spring_rest` (at the rest pose, for a spherical or free joint).
    `friction` is dry friction. `actuator_range` bounds the sum of the actuators' efforts, which includes
    gravity compensation if `compensates_by_actuator`. `sources` locates the parts of the element, by tag.
    The limits on acceleration, deceleration and jerk are URDF 1.2's; the simulation does not keep to them.
    Default drives and controllers leave a joint alone if it `is_passive`. With a `rest_sign` of −1, a free
    joint's quaternion at rest is the one with w ≤ 0. In a simulation, the limits act from `limit_margin` inside them.

    The `solref` and `solimp` of its limits, its friction and a cycle itself count in the soft constraint model. There
    a hinge cycle holds at two points that are `span` apart, and a weld's rotation counts by that length, as MJCF's
    `torquescale`. None takes 1 m for a weld and otherwise a length that fits the loop.
    """

    name: str
    type: JointType
    parent: str | None
    child: str | None
    parent_link_from_joint: Array = field(default_factory=lambda: IDENTITY)
    joint_from_child_link: Array = field(default_factory=lambda: IDENTITY)
    axis: Array = field(default_factory=lambda: ZERO_VECTOR)
    lower: float = -inf
    upper: float = inf
    velocity_limit: float = inf
    effort_limit: float = inf
    soft_lower: float = -inf
    soft_upper: float = inf
    reference: float = 0.0
    damping: float = 0.0
    friction: float = 0.0
    armature: float = 0.0
    stiffness: float = 0.0
    spring_rest: float = 0.0
    actuator_range: tuple[float, float] = (-inf, inf)
    compensates_by_actuator: bool = False
    cycle_kind: CycleKind | None = None
    source: Source = NOWHERE
    sources: Mapping[str, Source] = field(default_factory=dict)
    index: int = -1
    q_index: int = -1
    v_index: int = -1
    acceleration_limit: float = inf
    deceleration_limit: float = inf
    jerk_limit: float = inf
    is_passive: bool = False
    rest_sign: float = 1.0
    limit_margin: float = 0.0
    solref_limit: tuple[float, ...] = SOLREF
    solimp_limit: tuple[float, ...] = SOLIMP
    solref_friction: tuple[float, ...] = SOLREF
    solimp_friction: tuple[float, ...] = SOLIMP
    solref: tuple[float, ...] = SOLREF
    solimp: tuple[float, ...] = SOLIMP
    span: float | None = None

    __setstate__ = with_defaults

    @property
    def nq(self) -> int:
        """The number of entries of `q` that belong to this joint."""
        return _COORDINATES[self.type][0]

    @property
    def nv(self) -> int:
        """The number of entries of `v` that belong to this joint."""
        return _COORDINATES[self.type][1]


@dataclass(frozen=True, slots=True, eq=False)
class Site:
    """A named frame on a link, or on the world if `link` is None. `link_from_site` is 4×4, in m.

    `kind` and `size`, as in `Shape`, are the zone in which a touch sensor feels.
    """

    name: str
    link: str | None
    link_from_site: Array
    source: Source = NOWHERE
    kind: ShapeKind = ShapeKind.SPHERE
    size: tuple[float, float, float] = SITE_SIZE

    __setstate__ = with_defaults

    @property
    def has_zone(self) -> bool:
        """Whether it was given a kind or a size."""
        return (self.kind, self.size) != (ShapeKind.SPHERE, SITE_SIZE)
