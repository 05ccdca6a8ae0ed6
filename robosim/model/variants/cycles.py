"""A cycle joint added from Python."""

from dataclasses import replace
from math import inf

from numpy.typing import ArrayLike

from robosim.description import CycleKind, Description, Joint, JointType
from robosim.model.core import Model, description_of
from robosim.model.variants.arguments import direction, finite, ordered
from robosim.spatial import IDENTITY, ZERO_VECTOR, frozen, inverse, rotation_with_z, transform


def with_cycle(
    robot: Model,
    ends: tuple[str | None, str | None],
    kind: CycleKind | str,
    anchors: tuple[ArrayLike, ArrayLike | None],
    axes: tuple[ArrayLike | None, ArrayLike | None],
    limits: tuple[float, float],
    name: str | None,
    is_active: bool,
) -> Description:
    """Return the robot with one more cycle. Each pair holds the parent's value, then the child's."""
    kind, (parent, child) = _kind(kind), ends
    X_WP, X_WC = (IDENTITY if e is None else robot.shape.root_from_links_at_rest[robot.link(e).index] for e in ends)
    if parent == child:
        raise ValueError(f"a cycle joins two different links, not {parent or 'the world'!r} and itself")
    has_axis = kind in (CycleKind.HINGE, CycleKind.SLIDER)
    if has_axis and axes[0] is None:
        raise ValueError(f"a {kind.value} cycle needs an axis, in the parent's frame")
    if not has_axis and (limits != (-inf, inf) or any(axis is not None for axis in axes)):
        raise ValueError(f"a {kind.value} cycle has no axis and no limits; a hinge or a slider has")
    ordered("the cycle", *limits)
    axis = ZERO_VECTOR if axes[0] is None else direction("axis", axes[0])
    X_PJ = transform(position=finite("anchor", anchors[0], (3,)))
    X_CJ = inverse(X_WC) @ X_WP @ X_PJ
    if anchors[1] is not None:
        X_CJ[:3, 3] = finite("child_anchor", anchors[1], (3,))
    if axes[1] is not None:
        R_CZ = X_CJ[:3, :3] @ rotation_with_z(axis)  # Z is the joint frame turned so that the axis is its z.
        X_CJ[:3, :3] = R_CZ @ rotation_with_z(R_CZ.T @ direction("child_axis", axes[1])) @ rotation_with_z(axis).T
    cycle = Joint(
        _free_name(robot, name),
        JointType.CYCLE,
        parent,
        child,
        parent_link_from_joint=frozen(X_PJ),
        joint_from_child_link=frozen(inverse(X_CJ)),
        axis=axis,
        lower=float(limits[0]),
        upper=float(limits[1]),
        cycle_kind=kind,
    )
    description = description_of(robot)
    made_up = description.made_up_names | ({cycle.name} if name is None else set())
    if not is_active:
        return replace(description, inactive_cycles=(*description.inactive_cycles, cycle), made_up_names=made_up)
    return replace(description, joints=(*robot.joints, cycle), made_up_names=made_up)


def _kind(kind: CycleKind | str) -> CycleKind:
    try:
        return CycleKind(kind)
    except ValueError:
        raise ValueError(f"kind is one of {', '.join(k.value for k in CycleKind)}, not {kind!r}") from None


def _free_name(robot: Model, name: str | None) -> str:
    taken = {*robot.shape.joint_names, *(cycle.name for cycle in description_of(robot).inactive_cycles)}
    if name is None:
        return next(f"cycle{i}" for i in range(len(taken) + 1) if f"cycle{i}" not in taken)
    if name in taken:
        raise ValueError(f"there is a joint named {name!r} already")
    return name
