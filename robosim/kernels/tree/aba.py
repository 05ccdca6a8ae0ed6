"""The articulated-body algorithm (ABA), and the factorisation of the mass matrix that it leaves behind.

Everything is in world axes, so inertias add without a change of frame. With S a dof's axis and I the
articulated inertia below it, D = Sᵀ I S and `gain` = I S / D. Together they factor M = Lᵀ D L.

Constraints use that factor. A generalized force f is *whitened* to y = D^(−1/2) L^(−T) f. The mass matrix is
then the identity: two rows couple by y₁ · y₂, and an impulse changes the whitened velocity by just y.
"""

from robosim.kernels.language import Real, Table, kernel, sqrt, stage
from robosim.kernels.math.spatial import (
    STILL,
    Spatial,
    newton_euler,
    placed_mass,
    power,
    spatial_inertia,
    without_outer,
)
from robosim.kernels.records.dofs import Dof
from robosim.kernels.records.mechanism import Body, Mechanism, Subtree


@stage
def aba_backward_pass(mechanism: Mechanism) -> None:
    """Go from the leaves to the root. `change` becomes each dof's acceleration if its parent kept still."""
    for body in reversed(mechanism.bodies):
        # An inertia is too large for the registers, so it is worked on where it lies.
        subtree, mass = body.subtree, placed_mass(body.pose, body.mass)
        if body.is_leaf:
            subtree.inertia = spatial_inertia(mass)
            subtree.wrench = newton_euler(mass, body.velocity, body.acceleration)
        else:
            subtree.inertia += spatial_inertia(mass)
            subtree.wrench += newton_euler(mass, body.velocity, body.acceleration)
        for dof in reversed(body.dofs):
            _release(dof, subtree)
        hand_up(body)


@kernel
def _release(dof: Dof, subtree: Subtree) -> None:
    """Make the subtree's inertia and bias wrench those that are felt through a dof which moves freely."""
    axis = dof.axis
    momentum = subtree.inertia @ axis
    inverse = 1.0 / (power(axis, momentum) + dof.added_inertia)
    spare = dof.force - power(axis, subtree.wrench)
    gain = momentum * inverse
    dof.gain, dof.inverse_inertia, dof.change = gain, inverse, spare * inverse
    if dof.parent.index >= 0:
        subtree.wrench += gain * spare
        subtree.inertia = without_outer(subtree.inertia, momentum, gain)


@kernel
def hand_up(body: Body) -> None:
    """Add a body's subtree to its parent's, unless the two share one."""
    if body.has_own_subtree:
        total = body.parent.subtree
        total.inertia += body.subtree.inertia
        total.wrench += body.subtree.wrench


@stage
def aba_forward_pass(mechanism: Mechanism) -> None:
    """Go from the root to the leaves."""
    response = STILL
    for dof in mechanism.dofs:
        response = follow_parent(dof, response)


@kernel
def follow_parent(dof: Dof, last_response: Spatial) -> Spatial:
    """Correct a dof's `change` for the motion of its parent, and return its `response`.

    That of the dof before is handed in, since along a chain it is the parent's and memory would be slower.
    """
    carried = last_response if dof.parent.index == dof.index - 1 else dof.parent.response
    dof.change = change = dof.change - power(carried, dof.gain)
    dof.response = response = carried + dof.axis * change
    return response


@kernel
def prepare_whitening(mechanism: Mechanism) -> None:
    for dof in mechanism.dofs:
        dof.weight = sqrt(dof.inverse_inertia)


@stage
def whiten_wrench(entries: Table[Real], dof: Dof, wrench: Spatial) -> None:
    """Add the whitened form of a wrench on the body that `dof` moves. Only its ancestors are visited."""
    while dof.index >= 0:
        share = power(dof.axis, wrench)
        entries[dof.index] += share * dof.weight
        wrench -= dof.gain * share
        dof = dof.parent


@kernel
def whiten_three(entries: tuple[Table[Real], ...], dof: Dof, a: Spatial, b: Spatial, c: Spatial) -> None:
    """Do `whiten_wrench` thrice in one walk. Each step of a walk waits for the last, so three take little longer."""
    while dof.index >= 0:
        axis, gain, weight = dof.axis, dof.gain, dof.weight
        share_a, share_b, share_c = power(axis, a), power(axis, b), power(axis, c)
        entries[0][dof.index] += share_a * weight
        entries[1][dof.index] += share_b * weight
        entries[2][dof.index] += share_c * weight
        a, b, c, dof = a - gain * share_a, b - gain * share_b, c - gain * share_c, dof.parent


@kernel
def whiten_force(entries: Table[Real], dof: Dof, force: Real) -> None:
    """Add the whitened form of a force on one dof."""
    entries[dof.index] += force * dof.weight
    whiten_wrench(entries, dof.parent, dof.gain * -force)


@kernel
def unwhiten(mechanism: Mechanism) -> None:
    """Set each `change` to the velocity that the mechanism's whitened `shift` stands for."""
    for dof in mechanism.dofs:
        dof.change = mechanism.shift[dof.index] * dof.weight
    aba_forward_pass(mechanism)
