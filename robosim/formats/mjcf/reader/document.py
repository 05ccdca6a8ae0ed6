"""A whole <mujoco> model."""

from dataclasses import replace

from robosim.description import Description, JointType, Link
from robosim.description.markup import Node
from robosim.description.names import name_from_file
from robosim.description.soundness import structure_errors
from robosim.diagnostics import Finding
from robosim.formats.inputs import Inputs
from robosim.formats.mjcf.reader.actuators import ActuatorReader
from robosim.formats.mjcf.reader.bodies import BodyTree
from robosim.formats.mjcf.reader.cables import with_cable_lengths
from robosim.formats.mjcf.reader.composition import composed
from robosim.formats.mjcf.reader.contacts import read_exclusions, read_pairs
from robosim.formats.mjcf.reader.couplings import read_coupling
from robosim.formats.mjcf.reader.cycles import read_cycles
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.keyframes import Vectors, read_keyframe
from robosim.formats.mjcf.reader.model import Model
from robosim.formats.mjcf.reader.options import disabled_actuator_groups, timestep_of, with_options
from robosim.formats.mjcf.reader.sensing import read_sensor
from robosim.formats.mjcf.reader.tendons import read_tendon, with_geared_force_ranges
from robosim.formats.mjcf.reader.tuning import SpringDampers, needs_tuning, tuned
from robosim.formats.mjcf.reader.unsupported import note_soft_settings, note_unsupported
from robosim.formats.unsupported import Unsupported
from robosim.spatial import frozen, quaternion_from_rotation, vectors_from_poses

_CYCLES, _COUPLINGS = ("connect", "weld"), ("joint", "tendon")


def read_mjcf(root: Node, inputs: Inputs) -> Description:
    """Return the description in a <mujoco> element whose includes are in place. Faults go to `inputs.findings`."""
    model, findings, unsupported = composed(root, inputs), inputs.findings, Unsupported()
    description, reader = _description(root, model, findings, unsupported)
    description = reader.with_rotors(description)
    spring_dampers = _spring_dampers(model, findings)
    if (spring_dampers or any(map(needs_tuning, description.actuators))) and not structure_errors(description):
        description = tuned(description, spring_dampers, reader.joint_damping, unsupported)
    if any(tendon.path for tendon in description.tendons) and not structure_errors(description):
        description = with_cable_lengths(description, unsupported)
    description = with_options(description, model.options, model.roots, findings)
    for part in model.roots:
        note_unsupported(part, unsupported)
    if description.options.constraint_model == "rigid":
        note_soft_settings(description, unsupported)
    findings += unsupported.findings()
    return description


def _description(
    root: Node, model: Model, findings: list[Finding], unsupported: Unsupported
) -> tuple[Description, ActuatorReader]:
    tree, sections = BodyTree(model, findings, unsupported), model.sections
    joints = {joint.name: joint for joint in tree.joints}
    tendons = tuple(read_tendon(element, joints, tree.geoms, findings, unsupported) for element in sections["tendon"])
    tendon_named = {tendon.name: tendon for tendon in tendons}
    active, inactive = _equalities(sections["equality"], findings, unsupported)
    cycles, inactive_cycles = (
        read_cycles([e for e in each if e.tag in _CYCLES], tree, findings) for each in (active, inactive)
    )
    couplings, inactive_couplings = (
        tuple(read_coupling(e, joints, tendon_named, findings) for e in each if e.tag in _COUPLINGS)
        for each in (active, inactive)
    )
    disabled_groups = disabled_actuator_groups(model.options, findings)
    reader = ActuatorReader(joints, tendon_named, disabled_groups, timestep_of(model.options), findings, unsupported)
    rest = (_rest_positions(tree), _mocap_poses(tree)) if sections["keyframe"] else ({}, {})
    description = Description(
        name=root.attributes.get("model") or name_from_file(root.source.file),
        links=_with_total_mass(tree.links, model.world.compiler.total_mass),
        joints=(*tree.joints, *cycles),
        world=tree.world,
        sites=tuple(tree.sites),
        tendons=tendons,
        couplings=couplings,
        actuators=tuple(actuator for element in sections["actuator"] for actuator in reader.actuators(element)),
        keyframes=tuple(read_keyframe(key, *rest, findings) for key in sections["keyframe"]),
        contact_pairs=read_pairs(sections["contact"], tree, findings),
        excluded_contacts=read_exclusions(sections["contact"], tree, findings),
        source=root.source,
        made_up_names=frozenset(model.made_up_names),
        sensors=tuple(
            read_sensor(element, tree.cameras, reader.timestep, findings, unsupported) for element in sections["sensor"]
        ),
        cameras=tuple(tree.cameras),
        inactive_cycles=tuple(inactive_cycles),
        inactive_couplings=inactive_couplings,
    )
    return with_geared_force_ranges(description, unsupported), reader


def _equalities(
    elements: list[Element], findings: list[Finding], unsupported: Unsupported
) -> tuple[list[Element], list[Element]]:
    """Return those that are active, and the others."""
    active: list[Element] = []
    inactive: list[Element] = []
    for element in elements:
        if element.tag not in _CYCLES + _COUPLINGS:
            unsupported.add(f"<{element.tag}> equalities", element.source)
        (active if element.fields(findings, "equality").flag(element, "active", True) else inactive).append(element)
    return active, inactive


def _with_total_mass(links: list[Link], total: float) -> tuple[Link, ...]:
    present = sum(link.mass for link in links)
    if total <= 0 or present <= 1e-15:
        return tuple(links)
    factor = total / present
    return tuple(replace(link, mass=link.mass * factor, inertia=frozen(link.inertia * factor)) for link in links)


def _rest_positions(tree: BodyTree) -> Vectors:
    rest: Vectors = {}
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


def _mocap_poses(tree: BodyTree) -> Vectors:
    mocaps = {link.name for link in tree.links if link.is_mocap}
    poses = {joint.child: joint.parent_link_from_joint for joint in tree.joints}
    return {name: tuple(vectors_from_poses(poses[name]).tolist()) for name in mocaps}


def _spring_dampers(model: Model, findings: list[Finding]) -> SpringDampers:
    found = {}
    for joint in model.tree_elements():
        if joint.tag == "joint" and "springdamper" in joint.attributes:
            time_constant, ratio = joint.fields(findings).numbers(joint, "springdamper", (0.0, 0.0))
            if time_constant > 0 and ratio > 0:
                found[joint.name] = (time_constant, ratio)
    return found
