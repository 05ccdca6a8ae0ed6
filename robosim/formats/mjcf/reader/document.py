"""A whole <mujoco> model."""

from dataclasses import replace
from pathlib import PurePath

from robosim.description import Description, JointType, Link
from robosim.description.markup import Node
from robosim.description.soundness import structure_errors
from robosim.diagnostics import Finding
from robosim.formats.inputs import Inputs
from robosim.formats.mjcf.reader.actuators import ActuatorReader
from robosim.formats.mjcf.reader.bodies import BodyTree
from robosim.formats.mjcf.reader.composition import composed
from robosim.formats.mjcf.reader.contacts import read_exclusions, read_pairs
from robosim.formats.mjcf.reader.couplings import read_coupling
from robosim.formats.mjcf.reader.cycles import read_cycles
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.keyframes import read_keyframe
from robosim.formats.mjcf.reader.model import Model
from robosim.formats.mjcf.reader.options import disabled_actuator_groups, with_options
from robosim.formats.mjcf.reader.tendons import read_tendon, with_geared_force_ranges
from robosim.formats.mjcf.reader.tuning import SpringDampers, has_damping_ratio, tuned
from robosim.formats.mjcf.reader.unsupported import note_unsupported
from robosim.formats.unsupported import Unsupported
from robosim.spatial import frozen, quaternion_from_rotation

_CYCLES, _COUPLINGS = ("connect", "weld"), ("joint", "tendon")


def read_mjcf(root: Node, inputs: Inputs) -> Description:
    """Return the description in a <mujoco> element whose includes are in place. Faults go to `inputs.findings`."""
    model, findings, unsupported = composed(root, inputs), inputs.findings, Unsupported()
    description = _description(root, model, findings, unsupported)
    spring_dampers = _spring_dampers(model, findings)
    if (spring_dampers or any(map(has_damping_ratio, description.actuators))) and not structure_errors(description):
        description = tuned(description, spring_dampers)
    description = with_options(description, model.options, findings, unsupported)
    for part in model.roots:
        note_unsupported(part, unsupported)
    findings += unsupported.findings()
    return description


def _description(root: Node, model: Model, findings: list[Finding], unsupported: Unsupported) -> Description:
    tree, sections = BodyTree(model, findings, unsupported), model.sections
    joints = {joint.name: joint for joint in tree.joints}
    spatial = set()
    for element in sections["tendon"]:
        if element.tag == "spatial":
            unsupported.add("spatial tendons", element.source)
            spatial.add(element.name)
    tendons = tuple(read_tendon(e, joints, findings, unsupported) for e in sections["tendon"] if e.tag == "fixed")
    tendon_named = {tendon.name: tendon for tendon in tendons}
    equalities = [e for e in sections["equality"] if _is_simulated(e, spatial, findings, unsupported)]
    cycles = read_cycles([e for e in equalities if e.tag in _CYCLES], tree, findings)
    disabled_groups = disabled_actuator_groups(model.options, findings)
    reader = ActuatorReader(joints, tendon_named, spatial, disabled_groups, findings, unsupported)
    rest = _rest_positions(tree) if sections["keyframe"] else {}
    description = Description(
        name=root.attributes.get("model") or PurePath(root.source.file or "robot").name.partition(".")[0],
        links=_with_total_mass(tree.links, model.world.compiler.total_mass),
        joints=(*tree.joints, *cycles),
        world=tree.world,
        sites=tuple(tree.sites),
        tendons=tendons,
        couplings=tuple(read_coupling(e, joints, tendon_named, findings) for e in equalities if e.tag in _COUPLINGS),
        actuators=tuple(map(reader.actuator, sections["actuator"])),
        keyframes=tuple(read_keyframe(key, rest, findings) for key in sections["keyframe"]),
        contact_pairs=read_pairs(sections["contact"], tree, findings, unsupported),
        excluded_contacts=read_exclusions(sections["contact"], tree, findings),
        source=root.source,
        made_up_names=frozenset(model.made_up_names),
    )
    return with_geared_force_ranges(reader.with_rotors(description), unsupported)


def _is_simulated(equality: Element, spatial: set[str], findings: list[Finding], unsupported: Unsupported) -> bool:
    if equality.tag not in _CYCLES + _COUPLINGS:
        unsupported.add(f"<{equality.tag}> equalities", equality.source)
    elif not equality.fields(findings, "equality").flag(equality, "active", True):
        unsupported.add("inactive equalities", equality.source, "they cannot be switched on later")
    elif spatial.intersection(equality.attributes.get(side) for side in ("tendon1", "tendon2")):
        unsupported.add("equalities of spatial tendons", equality.source)
    else:
        return True
    return False


def _with_total_mass(links: list[Link], total: float) -> tuple[Link, ...]:
    present = sum(link.mass for link in links)
    if total <= 0 or present <= 1e-15:
        return tuple(links)
    factor = total / present
    return tuple(replace(link, mass=link.mass * factor, inertia=frozen(link.inertia * factor)) for link in links)


def _rest_positions(tree: BodyTree) -> dict[str, tuple[float, ...]]:
    rest: dict[str, tuple[float, ...]] = {}
    for joint in tree.joints:
        pose = joint.parent_link_from_joint
        if joint.type is JointType.FREE:
            rest[joint.name] = (
                *pose[:3, 3].tolist(),
                *(joint.rest_sign * quaternion_from_rotation(pose[:3, :3])).tolist(),
            )
        else:
            rest[joint.name] = (1.0, 0.0, 0.0, 0.0) if joint.type is JointType.SPHERICAL else (joint.reference,)
    return rest


def _spring_dampers(model: Model, findings: list[Finding]) -> SpringDampers:
    found = {}
    for joint in model.tree_elements():
        if joint.tag == "joint" and "springdamper" in joint.attributes:
            time_constant, ratio = joint.fields(findings).numbers(joint, "springdamper", (0.0, 0.0))
            if time_constant > 0 and ratio > 0:
                found[joint.name] = (time_constant, ratio)
    return found
