"""What the soft constraint model adds to the rows of constraints, cycles, couplings and shapes."""

from typing import Any

from robosim.description import CycleKind, Joint
from robosim.model.core import Model, description_of
from robosim.model.mobility import hinge_span
from robosim.tables.inverse_masses import InverseMasses
from robosim.tables.kinds import ConstraintKind, CoordinateKind
from robosim.tables.masses import Masses
from robosim.tables.pools import BLANK, Pools, Span
from robosim.tables.softness import Softnesses, solref_of
from robosim.tables.solver_constants import EXPLICIT_DAMPING_SHARE, EXTRA_NO_SLIP_PASSES
from robosim.tables.tree import Tree


def add_soft_model(pools: Pools, tree: Tree, masses: Masses, dt: float) -> dict[str, Any]:
    """Return the world's fields for it."""
    options, inverses = description_of(tree.robot).options, InverseMasses(tree, masses)
    softnesses = Softnesses(pools, options, dt)
    for index in range(pools.count("ScalarConstraint")):
        _soften_constraint(pools, index, inverses, softnesses)
    for mechanism in pools.rows["Mechanism"]:
        _sort_constraints(pools, mechanism)
    for dof, inverse_mass in zip(pools.rows["Dof"], inverses.of_dofs, strict=True):
        dof["spare_inertia"] = EXPLICIT_DAMPING_SHARE * max(1 / inverse_mass - dof["armature"], 0.0)
    for index, row in enumerate(pools.rows["Coupling"]):
        coupling = pools.elements["Coupling", index]
        sides = (_inverse_mass(pools, row[side], inverses) for side in ("follower", "leader") if row[side] != BLANK)
        row.update(soft=softnesses.row_of(coupling.solref, coupling.solimp), rest_inverse_mass=sum(sides))
    for index, row in enumerate(pools.rows["Cycle"]):
        if joint := pools.elements.get(("Cycle", index)):
            mass, inertia = inverses.of_links[[row["first_link"], row["second_link"]]].sum(axis=0)
            row.update(soft=softnesses.row_of(joint.solref, joint.solimp), span=_span(tree.robot, joint))
            row.update(rest_inverse_mass=mass, rest_inverse_inertia=inertia)
    if pools.count("Scene"):
        _soften_shapes(pools, inverses, softnesses)
    passes = options.noslip_iterations + EXTRA_NO_SLIP_PASSES if options.noslip_iterations else 0
    fields = {"is_elliptic": options.cone == "elliptic", "impratio": options.impratio, "no_slip_passes": passes}
    fields["damps_joints_implicitly"] = options.implicit_damping != "none"
    fields["damps_actuators_implicitly"] = options.implicit_damping == "all"
    return {"is_soft": True, "soft": pools.add("SoftSystem", **fields)}


def _sort_constraints(pools: Pools, mechanism: dict[str, Any]) -> None:
    """Those that become rows come first. Drives on joints come last, and are left out."""
    start, rows = mechanism["constraints"].start, pools.rows["ScalarConstraint"][mechanism["constraints"].indices]
    count = sum(row["kind"] not in (ConstraintKind.DAMPER, ConstraintKind.DRIVE) for row in rows)
    drives = pools.rows["Drive"][mechanism["drives"].indices]
    length = len(rows) - sum(drive["is_on_joint"] for drive in drives) * mechanism["has_stiff_drives"]
    mechanism.update(soft_constraints=Span(start, count), constraints=Span(start, length))
    mechanism["has_tendon_rows"] = any(row["dof"] == BLANK for row in rows[:count])
    mechanism["has_tendon_dampers"] = length > count


def _span(robot: Model, joint: Joint) -> float:
    if joint.cycle_kind is CycleKind.BALL:
        return 0.0
    return joint.span or (1.0 if joint.cycle_kind is CycleKind.WELD else hinge_span(robot, joint))


def _terms(pools: Pools, coordinate: int) -> list[tuple[int, float]]:
    terms = pools.rows["Term"][pools.rows["Coordinate"][coordinate]["terms"].indices]
    return [(term["dof"], term["coefficient"]) for term in terms]


def _lone_dof(pools: Pools, coordinate: int) -> int:
    terms, is_linear = _terms(pools, coordinate), not pools.rows["Coordinate"][coordinate].get("kind")
    return terms[0][0] if is_linear and len(terms) == 1 and terms[0][1] == 1 else BLANK


def _inverse_mass(pools: Pools, coordinate: int, inverses: InverseMasses) -> float:
    terms = _terms(pools, coordinate)
    if _lone_dof(pools, coordinate) != BLANK or pools.rows["Coordinate"][coordinate].get("kind") == CoordinateKind.CONE:
        return float(inverses.of_dofs[terms[0][0]])
    return inverses.of_terms(terms)


def _soften_constraint(pools: Pools, index: int, inverses: InverseMasses, softnesses: Softnesses) -> None:
    row, element = pools.rows["ScalarConstraint"][index], pools.elements["ScalarConstraint", index]
    inverse_mass = _inverse_mass(pools, row["coordinate"], inverses)
    row.update(dof=_lone_dof(pools, row["coordinate"]), rest_inverse_mass=inverse_mass, inverse_mass=inverse_mass)
    row["explicit_inertia"] = EXPLICIT_DAMPING_SHARE / inverse_mass
    if row["kind"] == ConstraintKind.LIMIT:
        row["soft"] = softnesses.row_of(element.solref_limit, element.solimp_limit)
    elif row["kind"] == ConstraintKind.FRICTION:
        row["soft"] = softnesses.row_of(element.solref_friction, element.solimp_friction)


def _soften_shapes(pools: Pools, inverses: InverseMasses, softnesses: Softnesses) -> None:
    geoms, surfaces = pools.rows["Geom"], pools.rows["Surface"]
    own = [pools.elements["Surface", geom["surface"]] for geom in geoms]
    for geom, surface, softness_class, rows in zip(geoms, own, *softnesses.mixed(own), strict=True):
        geom["rest_inverse_mass"], geom["rest_inverse_inertia"] = inverses.of_links[geom["link"]]
        surfaces[geom["surface"]].update(softness_class=softness_class, softnesses=rows, margin=surface.margin)
    for index, explicit in enumerate(pools.rows["ExplicitPair"]):
        pair, row = pools.elements["ExplicitPair", index], surfaces[explicit["surface"]]
        surface, (sliding, _, rolling) = pair.surface, pair.surface.friction
        row.update(softnesses=Span(softnesses.row_of(solref_of(surface), surface.solimp), 1), margin=surface.margin)
        if any(pair.solref_friction):
            row["friction_damping"] = softnesses.damping_of(
                [max(pair.solref_friction[0], 0.0), pair.solref_friction[1] or 1.0], surface.solimp
            )
        across = pair.friction_across or (sliding, rolling)
        for name, first, second in zip(("sliding", "rolling"), (sliding, rolling), across, strict=True):
            row[f"{name}_anisotropy"] = max(second, 1e-5) / max(first, 1e-5)
    for row in surfaces:
        row["restitution"] = 0.0
    margins = [2 * surface.margin for surface in own] + [row.get("margin", 0.0) for row in surfaces]
    scene = pools.rows["Scene"][0]
    scene.update(is_elastic=False, least_margin=max(*margins, 0.0))
    surfaces[scene["surface"]].update(sliding_anisotropy=1.0, rolling_anisotropy=1.0)
