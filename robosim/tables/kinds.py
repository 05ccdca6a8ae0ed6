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
    TETHER = 5


class ClosureKind(IntEnum):
    BALL = 0
    HINGE = 1
    SLIDER = 2
    WELD = 3


class LawKind(IntEnum):
    LIMIT = 0
    FRICTION = 1
    DAMPER = 2
    DRIVE = 3
    GOVERNOR = 4
    TETHER = 5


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


class SensorKind(IntEnum):
    """What the kernels measure. Those up to `TORQUE` give a vector about a frame."""

    POSITION = 0
    AXIS = 1
    VELOCITY = 2
    SPIN = 3
    ACCELERATION = 4
    SPIN_RATE = 5
    FIELD = 6
    FORCE = 7
    TORQUE = 8
    ORIENTATION = 9
    TOUCH = 10
    INSIDE = 11
    CENTER = 12
    CENTER_VELOCITY = 13
    MOMENTUM = 14
    KINETIC_ENERGY = 15
    POTENTIAL_ENERGY = 16
    Q = 17
    V = 18
    EFFORT = 19
    LENGTH = 20
    RATE = 21
    PULL = 22
    LIMIT_DEPTH = 23
    LIMIT_RATE = 24
    LIMIT_FORCE = 25
    ACTUATOR_LENGTH = 26
    ACTUATOR_RATE = 27
    ACTUATOR_FORCE = 28
