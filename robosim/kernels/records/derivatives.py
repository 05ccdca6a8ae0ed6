"""The scratch records of derivatives. A workspace has none until they are asked for."""

from robosim.kernels.language import Real, Record, Table, Value
from robosim.kernels.math.algebra import Symmetric, Vec3
from robosim.kernels.math.spatial import Spatial
from robosim.kernels.records.mechanism import Equation, Mechanism, ScalarConstraint
from robosim.kernels.records.scene import Contact


class CompositeBody(Value):
    """Sums over bodies, about their anchor: mass, its first and second moment, the second's rate, and so on."""

    mass: Real
    moment: Vec3
    inertia: Symmetric
    inertia_rate: Symmetric
    momentum: Spatial
    wrench: Spatial


class Partials(Record):
    """How one dof changes the motion of the bodies below it, as seen from axes that it carries along."""

    velocity_by_q: Spatial
    acceleration_by_q: Spatial
    acceleration_by_v: Spatial
    composite: CompositeBody  # Of the subtree, at a body's last dof.


class ActiveContact(Record):
    """A contact that pushes, as the step found it."""

    contact: Contact
    position: Vec3
    normal: Vec3
    gap: Real
    core: Vec3  # The point, less the rounding, on the body of the smaller geom.
    facing: Vec3  # The normal, on the body of the larger.
    is_predicted: bool

    speed: Spatial  # By how much the bodies part too fast at the point, in axes that turn with the normal.


class Condition(Record):
    """One scalar equation that the solved step meets, and the impulse that makes it so."""

    kind: int
    mechanism: Mechanism
    equation: Equation
    constraint: ScalarConstraint
    active: ActiveContact
    measure: Spatial  # The part of a contact's speed that it bounds.
    push: Spatial  # The wrench of a unit impulse, with the friction that it brings along.
    softness: Real
    impulse: Real


class Solution(Record):
    """A solved step, and the room in which it is differentiated."""

    speeds: Table[Real]
    active_contacts: Table[ActiveContact]
    conditions: Table[Condition]
    by_mid_speeds: bool

    here: Table[Real]  # The residuals, and the same after a slight change.
    ahead: Table[Real]
    system: Table[Real]
    stride: int
