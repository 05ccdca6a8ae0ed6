"""A robot as an SDFormat model, in the oldest version that can hold it."""

from collections.abc import Sequence
from math import inf

from robosim.description import WORLD, JointType
from robosim.description.drives import UNBOUNDED
from robosim.formats.losses import CHANGED, LEFT_OUT, Losses, Named, only_in_mjcf
from robosim.formats.meshes.assets import Assets
from robosim.formats.sdf.writer.joints import add_joints
from robosim.formats.sdf.writer.layout import Layout
from robosim.formats.sdf.writer.links import LinkWriter
from robosim.formats.sdf.writer.values import add_pose, add_values
from robosim.formats.xml.markup import Element, add
from robosim.model.core import Model, description_of

# Gazebo Classic reads no version after 1.7.
_FIRST_IN = {"mimic": "1.11", "capsule": "1.8", "ellipsoid": "1.8"}


def sdf_element(robot: Model, assets: Assets, losses: Losses) -> Element:
    """Return the `<sdf>` element of a model, which a world can include."""
    root, options = add(None, "sdf"), description_of(robot).options
    _add_model(root, robot, assets, losses)
    if options.timestep or options.gravity:
        hint = "write a .world file to keep them"
        losses.add(LEFT_OUT, "an SDFormat model has no time step or gravity", [description_of(robot)], hint)
    return _with_version(root)


def world_element(robot: Model, assets: Assets, losses: Losses) -> Element:
    """Return the `<sdf>` element of a world with the robot in it."""
    root, options = add(None, "sdf"), description_of(robot).options
    world = add(root, "world", name="default")
    add_values(world, gravity=options.gravity or (0.0, 0.0, -9.81))
    if options.timestep:
        add_values(add(world, "physics", type="ode"), max_step_size=options.timestep)
    _add_model(world, robot, assets, losses)
    return _with_version(root)


def _with_version(root: Element) -> Element:
    root.set("version", next((version for tag, version in _FIRST_IN.items() if root.findall(f".//{tag}")), "1.7"))
    return root


def _add_model(parent: Element, robot: Model, assets: Assets, losses: Losses) -> None:
    layout = Layout(robot, losses)
    model = add(parent, "model", name=layout.model_name)
    writer = LinkWriter(layout, assets, losses)
    for link in layout.links:
        writer.add_link(model, link)
    add_joints(model, layout, losses)
    for site in robot.sites:
        frame = add(model, "frame", name=layout.name("site", site), attached_to=layout.carrier(site.link))
        add_pose(frame, site.link_from_site)
    _list_what_sdf_lacks(robot, losses)


def _list_what_sdf_lacks(robot: Model, losses: Losses) -> None:
    d = description_of(robot)
    lacking: dict[str, Sequence[Named]] = {
        "armature": [joint for joint in d.joints if joint.armature],
        "soft limits": [joint for joint in d.joints if (joint.soft_lower, joint.soft_upper) != UNBOUNDED],
        "limits on a ball joint": [j for j in d.joints if j.type is JointType.SPHERICAL and j.upper < inf],
        "damping, friction or springs on a free body": [
            j for j in d.joints if j.type is JointType.FREE and (j.damping or j.friction or j.stiffness)
        ],
        "partial gravity compensation": [link for link in d.links if link.gravity_compensation not in (0, 1)],
        "contact margins": [k for k in (d.world, *d.links) if any(s.surface.margin for s in k.collisions)],
        "passive joints": [joint for joint in d.joints if joint.is_passive],
        **only_in_mjcf(d),
    }
    for what, elements in lacking.items():
        losses.add(LEFT_OUT, f"SDFormat has no {what}", elements)
    joined = {frozenset((joint.parent or WORLD, joint.child or WORLD)) for joint in d.joints}
    excluded = (pair for pair in d.excluded_contacts if frozenset(pair) not in joined)
    for first, second in (*excluded, *((pair.first, pair.second) for pair in d.contact_pairs)):
        losses.add_name(LEFT_OUT, "SDFormat has no contact filters for pairs", f"{first} with {second}")
    if d.options.disabled or not d.options.filters_parent_contacts:
        losses.add(LEFT_OUT, "SDFormat has no flags that switch contacts, limits or other forces off", [d])
    hollow = [link for link in d.links if not link.mass and robot.joints[link.index].nv]
    hint = "--fill-inertia estimates inertia from the shapes"
    losses.add(CHANGED, "Gazebo's engines may refuse moving links with no mass, such as", hollow, hint)
