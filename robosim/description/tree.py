"""Links, joints and sites."""

from collections.abc import Mapping
from dataclasses import replace
from enum import Enum
from math import inf
from typing import TYPE_CHECKING

from robosim.diagnostics import NOWHERE, Source
from robosim.geometry import Shape, ShapeKind
from robosim.geometry.shapes import SOLIMP, SOLREF
from robosim.geometry.tessellation import in_link_frame
from robosim.schema import ANY, NOT_NEGATIVE, bookkeeping, declare, record
from robosim.spatial import IDENTITY, ZERO_MATRIX, ZERO_VECTOR, Array

if TYPE_CHECKING:
    import trimesh

SITE_SIZE = (0.005, 0.005, 0.005)
WORLD = "world"
_BALL, _ALL = "spherical", "spherical free"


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


@record(eq=False)
class Link:
    """A rigid body: `mass` in kg, `center_of_mass` (3) in m, `inertia` (3×3) in kg m² about it, in link axes.

    `gravity_compensation` is the share of its weight that a passive force carries. The links of one URDF, SDFormat
    model or USD tree share a `collision_group`. Two of them pass through each other if one's `self_collide` is False
    and the other's is not True; it is None where the file leaves that open. `is_filler` marks a
    massless link put between the joints of one body. `sources` locates the parts of the element, by tag.
    `axes` (3×3) are the principal axes of the inertia, if the file gives them.
    """

    name: str
    mass: float = declare(0.0, "kg", "mass", bounds=NOT_NEGATIVE)
    center_of_mass: Array = declare(ZERO_VECTOR, "m", "center-of-mass", bounds=ANY, label="centre of mass")
    inertia: Array = declare(ZERO_MATRIX, "kg m²", "inertia", bounds=ANY)
    visuals: tuple[Shape, ...] = ()
    collisions: tuple[Shape, ...] = ()
    gravity_compensation: float = declare(0.0, "", "gravity-compensation", "mjcf sdf", NOT_NEGATIVE)
    collision_group: str | None = None
    is_mocap: bool = declare(False, "", "structure", "mjcf", label="mocap flag")
    is_filler: bool = bookkeeping(False)
    source: Source = bookkeeping(NOWHERE)
    sources: Mapping[str, Source] = bookkeeping({})
    index: int = bookkeeping(-1)
    axes: Array | None = bookkeeping(None)
    self_collide: bool | None = False

    @property
    def collision_mesh(self) -> "trimesh.Trimesh | None":
        """All collision shapes as one new mesh, in metres in the link frame; None if there are none."""
        return in_link_frame(self.collisions)

    @property
    def visual_mesh(self) -> "trimesh.Trimesh | None":
        """All visual shapes as one new mesh, in metres in the link frame; None if there are none."""
        return in_link_frame(self.visuals)


def with_shapes_of(link: Link, giver: Link) -> Link:
    return replace(link, visuals=link.visuals + giver.visuals, collisions=link.collisions + giver.collisions)


@record(eq=False)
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
    The links on its two sides pass through each other, with all that is welded to them, unless `collision_enabled`.

    The `solref` and `solimp` of its limits, its friction and a cycle itself count in the soft constraint model. There
    a hinge cycle holds at two points that are `span` apart, and a weld's rotation counts by that length, as MJCF's
    `torquescale`. None takes 1 m for a weld and otherwise a length that fits the loop.
    """

    name: str
    type: JointType
    parent: str | None
    child: str | None
    parent_link_from_joint: Array = declare(IDENTITY, "m", "pose")
    joint_from_child_link: Array = declare(IDENTITY, "m", "pose")
    axis: Array = declare(ZERO_VECTOR, "", "pose")
    lower: float = declare(-inf, "rad", "range", bounds=ANY, also_on="cycle", label="lower limit")
    upper: float = declare(inf, "rad", "range", bounds=ANY, also_on="spherical cycle", label="upper limit")
    velocity_limit: float = declare(inf, "rad/s", "velocity", "urdf sdf", NOT_NEGATIVE, _BALL, if_stated=True)
    effort_limit: float = declare(inf, "N m", "effort", bounds=NOT_NEGATIVE, also_on=_BALL, if_stated=True)
    soft_lower: float = declare(-inf, "rad", "range", "urdf", label="soft lower limit", if_stated=True)
    soft_upper: float = declare(inf, "rad", "range", "urdf", label="soft upper limit", if_stated=True)
    reference: float = declare(0.0, "rad", "pose", label="rest position")
    damping: float = declare(0.0, "N m s/rad", "damping", bounds=NOT_NEGATIVE, also_on=_ALL, mjcf="damping")
    friction: float = declare(0.0, "N m", "friction", bounds=NOT_NEGATIVE, also_on=_ALL, mjcf="frictionloss")
    armature: float = declare(0.0, "N m s²/rad", "armature", "mjcf", NOT_NEGATIVE, _ALL, mjcf="armature")
    stiffness: float = declare(0.0, "N m/rad", "spring", "mjcf sdf", NOT_NEGATIVE, _ALL, mjcf="stiffness")
    spring_rest: float = declare(0.0, "rad", "spring", "mjcf sdf", ANY)
    actuator_range: tuple[float, float] = declare((-inf, inf), "N m", "effort")
    compensates_by_actuator: bool = declare(
        False, "", "gravity-compensation", "mjcf", mjcf="actuatorgravcomp", label="gravity compensation by actuators"
    )
    cycle_kind: CycleKind | None = None
    source: Source = bookkeeping(NOWHERE)
    sources: Mapping[str, Source] = bookkeeping({})
    index: int = bookkeeping(-1)
    q_index: int = bookkeeping(-1)
    v_index: int = bookkeeping(-1)
    acceleration_limit: float = declare(inf, "rad/s²", "acceleration", "", NOT_NEGATIVE, if_stated=True)
    deceleration_limit: float = declare(inf, "rad/s²", "deceleration", "", NOT_NEGATIVE, if_stated=True)
    jerk_limit: float = declare(inf, "rad/s³", "jerk", "", NOT_NEGATIVE, if_stated=True)
    is_passive: bool = declare(False, "", "actuator", "", ANY, _ALL, label="passive flag")
    rest_sign: float = bookkeeping(1.0)
    limit_margin: float = declare(0.0, "rad", "range", "mjcf", NOT_NEGATIVE, _BALL, mjcf="margin")
    solref_limit: tuple[float, ...] = declare(SOLREF, "", "softness", "mjcf", mjcf="solreflimit")
    solimp_limit: tuple[float, ...] = declare(SOLIMP, "", "softness", "mjcf", mjcf="solimplimit")
    solref_friction: tuple[float, ...] = declare(SOLREF, "", "softness", "mjcf", mjcf="solreffriction")
    solimp_friction: tuple[float, ...] = declare(SOLIMP, "", "softness", "mjcf", mjcf="solimpfriction")
    solref: tuple[float, ...] = declare(SOLREF, "", "softness", "mjcf")
    solimp: tuple[float, ...] = declare(SOLIMP, "", "softness", "mjcf")
    span: float | None = declare(None, "m", "softness", "mjcf", label="span for the soft model")
    collision_enabled: bool = declare(False, "", "contact", "", label="contact between the two sides")

    @property
    def nq(self) -> int:
        """The number of entries of `q` that belong to this joint."""
        return _COORDINATES[self.type][0]

    @property
    def nv(self) -> int:
        """The number of entries of `v` that belong to this joint."""
        return _COORDINATES[self.type][1]


def is_continuous(joint: Joint) -> bool:
    return joint.type is JointType.REVOLUTE and joint.upper - joint.lower == inf


def rated_effort(joint: Joint) -> float:
    """Return its effort limit, for which exporters write 0 if they do not know it."""
    return joint.effort_limit if joint.effort_limit > 0 else inf


@record(eq=False)
class Site:
    """A named frame on a link, or on the world if `link` is None. `link_from_site` is 4×4, in m.

    `kind` and `size`, as in `Shape`, are the zone in which a touch sensor feels.
    """

    name: str
    link: str | None
    link_from_site: Array
    source: Source = bookkeeping(NOWHERE)
    kind: ShapeKind = declare(ShapeKind.SPHERE, "", "sensor", "mjcf", label="shape")
    size: tuple[float, float, float] = declare(SITE_SIZE, "m", "sensor", "mjcf")

    @property
    def has_zone(self) -> bool:
        """Whether it was given a kind or a size."""
        return (self.kind, self.size) != (ShapeKind.SPHERE, SITE_SIZE)
