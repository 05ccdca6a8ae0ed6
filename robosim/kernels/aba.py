"""The articulated-body algorithm, and the factorisation of the mass matrix that it leaves behind.

Everything is in world axes, so inertias add without a change of frame. With S a dof's axis and I the
articulated inertia below it, D = Sᵀ I S and `gain` = I S / D. Together they factor M = Lᵀ D L.

Constraints use that factor. A generalized force f is *whitened* to y = D^(−1/2) L^(−T) f. The mass matrix is
then the identity: two rows couple by y₁ · y₂, and an impulse changes the whitened velocity by just y.
"""

from robosim.kernels.language import Real, Table, backwards, kernel, sqrt, stage
from robosim.kernels.records import Body, Dof, Mechanism
from robosim.kernels.spatial import (
    STILL,
    Inertia,
    Spatial,
    needed_wrench,
    placed_mass,
    power,
    spatial_inertia,
    without_outer,
)


@stage
def articulate(mechanism: Mechanism) -> None:
    """Go from the leaves to the root. `change` becomes each dof's acceleration if its parent kept still."""
    for body in backwards(mechanism.bodies):
        mass = placed_mass(body.pose, body.mass)
        wrench = body.from_children.wrench + needed_wrench(mass, body.velocity, body.acceleration)
        inertia = body.from_children.inertia + spatial_inertia(mass)
        if len(body.dofs) == 1:  # Without a loop around it, the common case stays in registers.
            inertia, wrench = _release(body.last_dof, inertia, wrench)
            hand_up(body, inertia, wrench)
        else:
            _release_all(body, inertia, wrench)


@stage
def _release_all(body: Body, inertia: Inertia, wrench: Spatial) -> None:
    for dof in backwards(body.dofs):
        inertia, wrench = _release(dof, inertia, wrench)
    hand_up(body, inertia, wrench)


@kernel
def _release(dof: Dof, inertia: Inertia, wrench: Spatial) -> tuple[Inertia, Spatial]:
    """Return the inertia and bias wrench that are felt through a dof which moves freely."""
    axis = dof.axis
    momentum = inertia @ axis
    inverse = 1.0 / (power(axis, momentum) + dof.added_inertia)
    spare = dof.force - power(axis, wrench)
    gain = momentum * inverse
    dof.gain, dof.inverse_inertia, dof.change = gain, inverse, spare * inverse
    return without_outer(inertia, momentum, gain), wrench + gain * spare


@kernel
def hand_up(body: Body, inertia: Inertia, wrench: Spatial) -> None:
    """Add a subtree's share to what the parent will find."""
    total = body.to_parent
    if body.reports_first:
        total.inertia, total.wrench = inertia, wrench
    else:
        total.inertia += inertia
        total.wrench += wrench


@stage
def propagate(mechanism: Mechanism) -> None:
    """Go from the root to the leaves, correcting each `change` for the motion of the parent."""
    for dof in mechanism.dofs:
        carried = dof.parent.response
        change = dof.change - power(carried, dof.gain)
        dof.change = change
        dof.response = carried + dof.axis * change


@kernel
def prepare_whitening(mechanism: Mechanism) -> None:
    for dof in mechanism.dofs:
        dof.weight = sqrt(dof.inverse_inertia)


@stage
def whiten_wrench(entries: Table[Real], dof: Dof, wrench: Spatial) -> None:
    """Add the whitened form of a wrench on the body that `dof` moves. Only its ancestors are visited."""
    while dof.place >= 0:
        share = power(dof.axis, wrench)
        entries[dof.place] += share * dof.weight
        wrench -= dof.gain * share
        dof = dof.parent


@kernel
def whiten_force(entries: Table[Real], dof: Dof, force: Real) -> None:
    """Add the whitened form of a force on one dof."""
    entries[dof.place] += force * dof.weight
    whiten_wrench(entries, dof.parent, dof.gain * -force)


@kernel
def whiten(mechanism: Mechanism, entries: Table[Real]) -> None:
    """Whiten a generalized force in place."""
    for dof in mechanism.dofs:
        dof.response = STILL
    for dof in backwards(mechanism.dofs):
        share = entries[dof.place] + power(dof.axis, dof.response)
        entries[dof.place] = share * dof.weight
        if dof.parent.place >= 0:
            dof.parent.response += dof.response - dof.gain * share


@kernel
def unwhiten(mechanism: Mechanism) -> None:
    """Set each `change` to the velocity that the mechanism's whitened `shift` stands for."""
    for dof in mechanism.dofs:
        dof.change = mechanism.shift[dof.place] * dof.weight
    propagate(mechanism)
