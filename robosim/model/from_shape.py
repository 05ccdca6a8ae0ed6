"""The description of a robot that a user gives as an `ArticulatedShapeInfo` and the links' inertias."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace

import numpy as np

from robosim.description import CycleKind, Description, Joint, JointType, Link
from robosim.description.soundness import structure_errors
from robosim.description.topology import depth_first
from robosim.diagnostics import DescriptionError, unknown_name
from robosim.model.shape_info import ArticulatedShapeInfo, cycle_of, limit_vectors, limits_of
from robosim.model.variants.arguments import finite, ordered, rigid, within
from robosim.spatial import frozen

_DERIVED = ("root_from_links_at_rest", "dof_info")
_ONE_AXIS = (JointType.REVOLUTE, JointType.PRISMATIC, CycleKind.HINGE, CycleKind.SLIDER)
_ROUNDING = 1e-3  # As in 0.7071.


def described(given: ArticulatedShapeInfo, links: Iterable[Link], name: str) -> Description:
    """Raises `ValueError` for anything in the record that the robot would not keep."""
    chosen = {field.name: getattr(given, field.name) for field in fields(given) if field.name not in _DERIVED}
    shape = ArticulatedShapeInfo.build(**chosen)
    names = {-1: None, **dict(enumerate(shape.link_names))}
    joints = tuple(_joint(shape, index, names) for index in range(len(shape.joint_names)))
    for field in _DERIVED:
        stated, derived = getattr(given, field), getattr(shape, field)
        if np.shape(stated) != np.shape(derived) or not np.allclose(stated, derived, rtol=1e-9, atol=1e-9):
            raise ValueError(f"{field} disagrees with the joints; ArticulatedShapeInfo.build works it out from them")
    description = Description(name, _links(shape, links), joints)
    if errors := structure_errors(description):
        raise DescriptionError(errors)
    if (order := tuple(joint.child for joint in depth_first(joints))) != shape.link_names:
        raise ValueError(f"the links must be in depth-first order, which is {', '.join(map(repr, order))}")
    return description


def _joint(shape: ArticulatedShapeInfo, index: int, names: Mapping[int, str | None]) -> Joint:
    name, joint_type = shape.joint_names[index], shape.joint_types[index]
    what = f"joint {name!r}"
    is_cycle = joint_type is JointType.CYCLE
    parent, child, kind = cycle_of(shape, index) if is_cycle else (shape.parents[index], index, None)
    if parent not in names or child not in names:
        raise ValueError(f"{what}: a cycle takes indices of links, or −1 for the world; not {parent!r} and {child!r}")
    axis, motion = finite(f"the axis of {what}", shape.joint_axes[index], (3,)), kind or joint_type
    length, has_axis = float(np.linalg.norm(axis)), motion in _ONE_AXIS
    if abs(length - has_axis) > _ROUNDING * has_axis:
        raise ValueError(f"{motion.value} {what} needs {'a unit' if has_axis else 'a zero'} axis, not {axis}")
    lower, upper = limits_of(shape, index)
    ordered(what, lower, upper)
    if len(shape.joint_min_limits):
        kept = limit_vectors(axis, lower, upper if has_axis or motion is JointType.SPHERICAL else np.inf)
        if not np.allclose([shape.joint_min_limits[index], shape.joint_max_limits[index]], kept, _ROUNDING, 0):
            rule = "its limit times its axis" if has_axis else "±a in each component, and ±inf unless it is spherical"
            raise ValueError(f"the limits of {motion.value} {what} must be {rule}")
    before = frozen(rigid(f"parent_link_from_joint of {what}", shape.parent_link_from_joint[index]))
    after = frozen(rigid(f"joint_from_child_link of {what}", shape.joint_from_child_link[index]))
    axis = frozen(axis / (length or 1.0))
    joint = Joint(name, joint_type, names[parent], names[child], before, after, axis, lower, upper, cycle_kind=kind)
    reference = (
        finite(f"the reference of {what}", shape.joint_references[index], ()) if len(shape.joint_references) else 0
    )
    if reference and joint.nv != 1:
        raise ValueError(f"{joint_type.value} {what} has no reference position, so its entry must be zero")
    return replace(joint, reference=float(reference))


def _links(shape: ArticulatedShapeInfo, links: Iterable[Link]) -> tuple[Link, ...]:
    given: dict[str, Link] = {}
    known = set(shape.link_names)
    for link in links:
        if not isinstance(link, Link):
            raise TypeError(f"links takes robosim.Link objects, not {type(link).__name__}")
        if link.name not in known:
            raise unknown_name("link", link.name, shape.link_names)
        what = f"link {link.name!r}"
        if link.name in given:
            raise ValueError(f"{what} is given twice")
        inertia = np.diag(link.inertia) if np.shape(link.inertia) == (3,) else link.inertia
        inertia = finite(f"the inertia of {what}", inertia, (3, 3))
        if np.abs(inertia - inertia.T).max() > 1e-9 * np.abs(inertia).max():
            raise ValueError(f"the inertia of {what} must be symmetric")
        center = finite(f"the center_of_mass of {what}", link.center_of_mass, (3,))
        mass = within(f"the mass of {what}", link.mass)
        given[link.name] = replace(link, mass=mass, center_of_mass=center, inertia=inertia)
    return tuple(replace(given.get(name) or Link(name)) for name in shape.link_names)
