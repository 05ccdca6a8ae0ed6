"""The records of the soft constraint model."""

from __future__ import annotations

from robosim.kernels.language import Mask, Real, Record, Table
from robosim.kernels.math.spatial import Spatial
from robosim.kernels.records.dofs import Dof


class SoftRow(Record):
    """One impulse. A row on a joint has just its `dof`, and any other has `entries` by the depth of their dofs."""

    dof: Dof
    entries: Table[Real]
    other_entries: Table[Real]  # Of a split block.
    inverse_mass: float  # At rest.
    is_friction: bool
    weight: Real
    lower_impulse: Real
    upper_impulse: Real
    friction: Real

    speed: Real  # By how much it is above its target.
    impulse: Real
    speed_step: Real
    impulse_step: Real  # What the Newton step would add if the row stayed linear.
    trial: Real  # The impulse at the present point of the line search.
    is_nonlinear: Mask
    # The derivatives of minus the impulse: by the row's own speed, and by that of its contact's normal.
    stiffness: Real
    cross: Real
    wrench: Spatial  # Of a cycle: that of a unit impulse on the second body.
    shift: Real  # What the no-slip passes have taken from its target.


class SoftBlock(Record):
    """One, three or six rows, whose dofs are `last` and its ancestors down to the depth `first`."""

    rows: Table[SoftRow]
    last: Dof
    first: int
    is_split: bool  # It joins two mechanisms of a pile, and has `other_entries` for `other_last` and its ancestors.
    other_last: Dof
    is_cone: bool
    friction_squared: Real  # Of an elliptic cone: the sliding friction's, over `impratio`.
    coupling: Real  # The derivatives of its friction rows have this much of `cross` times `cross` more.
    is_nonlinear: Mask


class SoftSystem(Record):
    """The rows of the island that is being solved."""

    is_elliptic: bool
    impratio: float
    no_slip_passes: int
    damps_joints_implicitly: bool
    damps_actuators_implicitly: bool

    is_pile: bool  # The Hessian leaves out what joins its mechanisms.
    row_buffer: Table[SoftRow]
    row_count: int
    is_constrained: Mask  # Some row can push.
    joint_rows: Table[SoftRow]
    block_buffer: Table[SoftBlock]
    blocks: Table[SoftBlock]
    mass: Table[Real]
    hessian: Table[Real]
    # The indices of the joint rows and blocks that the Newton step takes out of their linear range.
    nonlinear_buffer: Table[int]
    nonlinear_rows: Table[int]
    nonlinear_blocks: Table[int]
