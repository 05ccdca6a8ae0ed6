"""The numbers by which tables tell kernels what kind of thing a row is."""

from enum import IntEnum


class JointKind(IntEnum):
    REVOLUTE = 0
    PRISMATIC = 1
    SPHERICAL = 2
    FREE = 3


class CoordinateKind(IntEnum):
    LINEAR = 0
    CONE = 1
    CYCLE = 2
    CABLE = 3
    THRUST = 4
    MOCAP_WELD = 5


class ClosureKind(IntEnum):
    BALL = 0
    HINGE = 1
    SLIDER = 2
    WELD = 3


class ConstraintKind(IntEnum):
    LIMIT = 0
    FRICTION = 1
    DAMPER = 2
    DRIVE = 3
    VELOCITY_LIMIT = 4
    MOCAP_WELD = 5


class CombineMode(IntEnum):
    """How two coefficients give one. Of two surfaces' modes the higher counts, as in PhysX."""

    DEFAULT = 0
    GEOMETRIC = 1
    AVERAGE = 2
    MIN = 3
    MULTIPLY = 4
    MAX = 5


class GeomKind(IntEnum):
    """In the order in which a pair lists its two shapes."""

    TRIANGLES = -1
    PLANE = 0
    SPHERE = 1
    CAPSULE = 2
    BOX = 3
    CYLINDER = 4
    ELLIPSOID = 5
    HULL = 6
    TRIANGLE = 7  # One of the TRIANGLES, while it is examined.
