"""A robot as an SDFormat model, in the oldest version that can hold it."""

from robosim.description import WORLD, JointType
from robosim.description.drives import UNBOUNDED as UNBOUNDED
from robosim.formats.losses import CHANGED, LEFT_OUT, Losses
from robosim.formats.meshes.assets import Assets
from robosim.formats.sdf.writer.joints import add_joints
from robosim.formats.sdf.writer.layout import Layout
from robosim.formats.sdf.writer.links import LinkWriter
from robosim.formats.sdf.writer.values import add_pose, add_values
from robosim.formats.xml.markup import Element, add
from robosim.model.contact_filters import passes_through_group
from robosim.model.core import Model, description_of

# Gazebo Classic reads no version after 1.7.
_FIRST_IN = {"mimic": "1.11", "capsule": "1.8", "ellipsoid": "1.8"}
_KEPT_ON = {JointType.FREE: "", JointType.SPHERICAL: "upper damping friction stiffness"}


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
        frame = add(model, "frame", name=layout.name("site", site), attached_to=layout.attached_to(site.link))
        add_pose(frame, site.link_from_site)
    _list_what_sdf_lacks(robot, losses)


def _list_what_sdf_lacks(robot: Model, losses: Losses) -> None:
    d = description_of(robot)
    losses.add_lost_fields(d, "SDFormat", _KEPT_ON)
    partial = [link for link in d.links if link.gravity_compensation not in (0, 1)]
    losses.add(LEFT_OUT, "SDFormat has no partial gravity compensation", partial)
    lopsided = [joint for joint in d.joints if joint.actuator_range[0] != -joint.actuator_range[1]]
    losses.add(LEFT_OUT, "SDFormat has no effort limits that differ by direction", lopsided)
    joined = {frozenset((joint.parent or WORLD, joint.child or WORLD)) for joint in d.joints}
    for pair in (pair for pair in d.excluded_contacts if frozenset(pair) not in joined):
        losses.add_name(LEFT_OUT, "SDFormat has no excluded contacts", " with ".join(pair))
    below_fillers = (robot.links[j.index] for j in d.joints if j.nv and j.parent and robot.link(j.parent).is_filler)
    freed = [link for link in below_fillers if link.collisions and not passes_through_group(link)]
    losses.add(CHANGED, "a body with several joints is a chain in SDFormat, and so may touch its parent", freed)
    massless = [link for link in d.links if not link.mass and robot.joints[link.index].nv]
    hint = "--fill-inertia estimates inertia from the shapes"
    losses.add(CHANGED, "Gazebo's engines may refuse moving links with no mass, such as", massless, hint)
