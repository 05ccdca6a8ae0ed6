"""A whole <sdf> file."""

from collections.abc import Iterator
from dataclasses import replace

from robosim.description import WORLD, Description, JointType, Link, Options, Site, codes
from robosim.description.linkage import OPENED, Connection, linked, with_jointed_links_apart
from robosim.description.markup import Node
from robosim.description.names import name_from_file
from robosim.description.topology import reparented
from robosim.diagnostics import Finding
from robosim.formats.gazebo_warnings import note_in_sdf
from robosim.formats.inputs import Inputs
from robosim.formats.paths import Locator
from robosim.formats.sdf.reader.frames import Frames, Scope
from robosim.formats.sdf.reader.gearboxes import with_gearboxes
from robosim.formats.sdf.reader.joints import JointReader
from robosim.formats.sdf.reader.links import LinkReader
from robosim.formats.sdf.reader.models import Contents, Part
from robosim.formats.sdf.reader.surfaces import in_our_terms
from robosim.formats.sdf.reader.values import values
from robosim.formats.unsupported import Unsupported
from robosim.formats.xml.fields import Fields
from robosim.model.variants.renaming import with_prefix
from robosim.spatial import IDENTITY, Array, frozen, inverse

_GRAVITY = (0.0, 0.0, -9.8)


def read_sdf(root: Node, locator: Locator, inputs: Inputs) -> Description:
    """Return the description in an <sdf> element. Faults go to `inputs.findings`."""
    findings, unsupported, fields = inputs.findings, Unsupported(), Fields(inputs.findings)
    locator = Locator(locator.folder, locator.packages, trust=locator.trust, is_for_gazebo=True)
    world = fields.child(root, "world")
    if world and (model := root.find("model")):
        fields.report(codes.IGNORED_ELEMENT, model.source, "a <model> beside the <world> is ignored", "move it inside")
    contents = Contents(root, world or root, locator, inputs)
    frames, link_parts = contents.frames, contents.parts["link"]
    jointed = {frames.link(part.frame) for part in contents.parts["joint"]}
    links = list(map(LinkReader(frames, jointed, findings, unsupported).link, link_parts))
    poses = {part.frame.name: frames.pose(part.frame) for part in link_parts}
    static = {part.frame.name for part in link_parts if part.is_static} | {k.name for k in links if k.is_mocap}
    reader, connections, guests = JointReader(frames, poses, findings, unsupported), list[Connection](), []
    for urdf, scope in contents.urdfs:
        guests.append(guest := with_prefix(urdf, scope.prefix))
        links += [_in_model(link, scope) for link in guest.links]
        poses |= {link.name: frames.pose_of(link.name) for link in guest.links}
        static |= {link.name for link in guest.links if scope.is_static}
        connections += _connections_of(guest, scope, frames.pose(scope.frame))
    of_urdfs = set(connections)
    connections += [connection for part in contents.parts["joint"] for connection in reader.connections(part)]
    joints = {joint.name: joint for connection in connections for joint in connection.joints}
    parts = Description(
        contents.name or name_from_file(root.source.file),
        tuple(in_our_terms(links)),
        (),
        sites=(
            *(_site(part, frames, poses) for part in contents.parts["frame"]),
            *(s for g in guests for s in g.sites),
        ),
        couplings=(*reader.checked_couplings(joints), *(coupling for guest in guests for coupling in guest.couplings)),
        excluded_contacts=tuple(pair for guest in guests for pair in guest.excluded_contacts),
        options=_options(world, findings) if world else Options(),
        source=root.source,
    )
    note_in_sdf([root, *contents.holders], unsupported)
    description = with_gearboxes(linked(parts, connections, poses, static, findings), reader)
    findings += unsupported.findings()
    return with_jointed_links_apart(description, connections, of_urdfs)


def _in_model(link: Link, scope: Scope) -> Link:
    self_collide = scope.self_collide if link.self_collide is None else link.self_collide
    return replace(link, collision_group=scope.group, self_collide=self_collide)


def _site(part: Part, frames: Frames, poses: dict[str, Array]) -> Site:
    link = frames.link(part.frame)
    X_WL = IDENTITY if link is None else poses[link]
    return Site(part.frame.name, link, frozen(inverse(X_WL) @ frames.pose(part.frame)), part.node.source)


def _connections_of(urdf: Description, scope: Scope, world_from_model: Array) -> Iterator[Connection]:
    """An included URDF is free, unless it has a link `world` to hold it."""
    world, links = (None, scope.prefix + WORLD), {link.name for link in urdf.links}
    for joint in urdf.joints:
        is_mount = joint.parent is None and joint.name in urdf.made_up_names
        if (
            not is_mount
            and joint.type is not JointType.FREE
            and links.issuperset({joint.parent, joint.child} - {*world})
        ):
            opened = reparented(joint, world, None, world_from_model)
            if joint.cycle_kind:
                opened = replace(opened, type=OPENED[joint.cycle_kind], cycle_kind=None)
            yield Connection((opened,), closes_loop=joint.cycle_kind is not None)


def _options(world: Node, findings: list[Finding]) -> Options:
    fields, profiles = Fields(findings), world.find_all("physics")
    chosen = [node for node in profiles if node.attributes.get("default", "").lower() in ("true", "1")] + profiles
    physics = values(chosen[0]) if chosen else values(world, "physics")
    timestep = fields.number(physics, "max_step_size", 1.0) if "max_step_size" in physics.attributes else None
    if timestep is not None and timestep <= 0:
        fields.refuse(physics, "max_step_size", "is not positive", "give the step in seconds, such as 0.001")
    return Options(timestep, fields.triple(values(world), "gravity", fields.triple(physics, "gravity", _GRAVITY)))
