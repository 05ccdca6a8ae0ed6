"""Rules about the frames that ROS knows by name: those of ROS-Industrial's arms, and the optical ones of REP 103."""

import math
import re
from collections.abc import Iterator

import numpy as np

from robosim.description import Joint, JointType, Link
from robosim.description.phrases import listed, numbers
from robosim.description.registry import Family, Problem
from robosim.description.topology import lineage
from robosim.diagnostics import Severity
from robosim.formats.paths import split_package
from robosim.spatial import Array, inverse
from robosim.validation.rules.subject import Subject, place, shapes_of

rules = Family[Subject]()

_OPTICAL = re.compile(r"optical(_?frame.*|_?link)?$", re.IGNORECASE)
_CAMERA = re.compile(r"cam(era|\b|_|\d)|depth|colou?r|rgb|infra|stereo", re.IGNORECASE)
_R_BODY_OPTICAL = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
_PARALLEL = math.cos(math.radians(2))
_NEAR = 0.002  # m


@rules.rule("ROS001", Severity.WARNING)
def tool_frame_misplaced(subject: Subject) -> Iterator[Problem]:
    """`tool0` or `flange` does not sit on the end of the arm as ROS-Industrial has it.

    Both lie at one point of the last link. The z axis of `tool0` and the x axis of `flange` point out of it, along
    the last joint's axis. Otherwise poses disagree with the controller's, and tools are mounted askew. A frame that
    lies off that axis is a tool's own, and passes.

        Bad:  last axis along x, and <child link="tool0"/> <origin xyz="0.1 0 0"/>
        Good: last axis along x, and <child link="tool0"/> <origin xyz="0.1 0 0" rpy="0 1.5708 0"/>
    """
    for _, links in _arms(subject):
        tool, flange = links["tool0"], links.get("flange")
        faults = {link: _tool_fault(subject, link, axis) for link, axis in ((flange, 0), (tool, 2)) if link}
        if flange and faults[flange] and subject.parents[tool.index] == flange.index:
            del faults[tool]  # It follows from the flange.
        elif flange and not any(faults.values()) and (gap := math.hypot(*_pose(subject, tool, flange)[:3, 3])) > _NEAR:
            hint = "move them to one point, and give a tool a frame of its own"
            faults[tool] = f"lies {gap:.3g} m from {flange.name!r}", hint
        yield from (_problem(subject, link, *fault) for link, fault in faults.items() if fault)


@rules.rule("ROS002", Severity.WARNING)
def base_frame_misplaced(subject: Subject) -> Iterator[Problem]:
    """An arm's `base` frame moves, leans, or lies off the first joint's axis.

    In ROS-Industrial it is the controller's own base frame, fixed to `base_link`. Makers put it at any height and
    heading, but upright and on that axis.

        Bad:  <parent link="link_1"/> <child link="base"/>
        Good: <parent link="base_link"/> <child link="base"/>
    """
    for _, links in _arms(subject):
        base, foot = links.get("base"), links.get("base_link")
        if base is None or foot is None or shapes_of(base) or base.index in lineage(subject.parents, foot.index):
            continue
        first = next((j for j in _chain(subject, links["tool0"])[::-1] if j.index > foot.index), None)
        if subject.body_of[base.index] != subject.body_of[foot.index]:
            yield _problem(subject, base, f"moves against {foot.name!r}", f"fix it to {foot.name!r}")
        elif first is not None and first.type is JointType.REVOLUTE:
            point, axis = _axis(subject, first, base)
            if abs(_axis(subject, first, foot)[1][2]) < _PARALLEL:
                continue
            if _pose(subject, base, foot)[2, 2] < _PARALLEL:
                yield _problem(subject, base, f"has another z axis than {foot.name!r}", "turn it only about z")
            elif (gap := np.linalg.norm(np.cross(point, axis))) > _NEAR:
                yield _problem(subject, base, f"lies {gap:.3g} m off the axis of {first.name!r}", "move it onto that")


@rules.rule("ROS003", Severity.WARNING)
def industrial_frame_missing(subject: Subject) -> Iterator[Problem]:
    """An industrial arm lacks `base`, `flange` or `tool0`.

    Drivers report poses of `tool0` in `base`, and tools are attached to `flange`. It is only a note outside
    ROS-Industrial's packages, whose names end in `_support`, and then only for an arm that has a `tool0`.

        Bad:  <link name="link_6">...</link> <link name="tool0"/>
        Good: <link name="link_6">...</link> <link name="flange"/> <link name="tool0"/> <link name="base"/>
    """
    meshes = (shape.mesh.reference for shape in subject.extents if shape.mesh)
    homes = [subject.package, *((split_package(reference) or ("",))[0] for reference in meshes)]
    is_industrial = any(home and home.endswith("_support") for home in homes)
    arms = list(_arms(subject))
    if is_industrial and not arms and subject.urdf:
        arms = [(prefix, links) for prefix, links in _by_prefix(subject, "base_link") if "link_4" in links]
    for prefix, links in () if subject.is_partial else arms:
        if "base_link" in links and (lacking := [prefix + n for n in ("base", "flange", "tool0") if n not in links]):
            foot, hint = links["base_link"], "add each as an empty link on a fixed joint"
            message = f"the arm on {foot.name!r} has no frame {listed(lacking)}"
            yield Problem(foot.source, foot.name, message, hint, is_note=not is_industrial)


@rules.rule("ROS004", Severity.WARNING)
def optical_frame_misturned(subject: Subject) -> Iterator[Problem]:
    """A frame that is named as an optical one does not look along its camera's x axis, with y down.

    By REP 103 a body has x forward and z up, and an optical frame z forward, x right and y down. Otherwise images and
    point clouds appear sideways. A tilt of up to 30° passes. On a link that is not named as a camera, the frame may
    look any way but straight up.

        Bad:  <child link="camera_optical_frame"/> <origin rpy="0 0 0"/>
        Good: <child link="camera_optical_frame"/> <origin rpy="-1.5708 0 -1.5708"/>
    """
    for link, joint, above in zip(subject.links, subject.tree, subject.parents, strict=True) if subject.urdf else ():
        if not _OPTICAL.search(link.name) or joint.nv or above < 0 or "optical" in subject.links[above].name.lower():
            continue
        parent = subject.links[above]
        R_PO, R_WO = (_pose(subject, link, frame)[:3, :3] for frame in (parent, subject.links[0]))
        if _CAMERA.search(parent.name):
            is_wrong = np.trace(_R_BODY_OPTICAL.T @ R_PO) < 1 + 2 * math.cos(math.radians(30))
        else:
            is_wrong = min(*R_PO.diagonal(), R_WO[2, 2]) > _PARALLEL and len(_chain(subject, link)) < 4
        if is_wrong:
            fault = f"looks along {_named(R_PO[:, 2])} of {parent.name!r}, with its y along {_named(R_PO[:, 1])}"
            yield _problem(subject, link, fault, 'it should look along x, with y along -z: rpy="-1.5708 0 -1.5708"')


def _problem(subject: Subject, link: Link, fault: str, hint: str) -> Problem:
    return Problem(place(subject.tree[link.index], "origin"), link.name, f"frame {link.name!r} {fault}", hint)


def _by_prefix(subject: Subject, ending: str) -> Iterator[tuple[str, dict[str, Link]]]:
    """Yield the prefix of each link with this ending, and the links that share it, by the rest of their names."""
    for prefix in (link.name.removesuffix(ending) for link in subject.links if link.name.endswith(ending)):
        yield prefix, {link.name[len(prefix) :]: link for link in subject.links if link.name.startswith(prefix)}


def _arms(subject: Subject) -> Iterator[tuple[str, dict[str, Link]]]:
    for prefix, links in _by_prefix(subject, "tool0") if subject.urdf else ():
        if not subject.tree[links["tool0"].index].nv and _chain(subject, links["tool0"]):
            yield prefix, links


def _chain(subject: Subject, link: Link) -> list[Joint]:
    """Return the one-axis joints that move a link, the nearest first."""
    return [subject.tree[index] for index in lineage(subject.parents, link.index) if subject.tree[index].nv == 1]


def _pose(subject: Subject, link: Link, frame: Link) -> Array:
    assert subject.robot is not None
    poses = subject.robot.shape.root_from_links_at_rest
    return np.asarray(inverse(poses[frame.index]) @ poses[link.index])


def _axis(subject: Subject, joint: Joint, frame: Link) -> tuple[Array, Array]:
    """Return a point on a joint's axis, and its direction."""
    X_FJ = _pose(subject, subject.links[joint.index], frame) @ inverse(joint.joint_from_child_link)
    return X_FJ[:3, 3], X_FJ[:3, :3] @ joint.axis


def _tool_fault(subject: Subject, frame: Link, outward: int) -> tuple[str, str] | None:
    chain = _chain(subject, frame)
    if not chain or subject.tree[frame.index].nv:
        return None
    mount = subject.links[chain[0].index]
    following = re.sub(r"\d+(?=\D*$)", lambda number: str(int(number[0]) + 1), mount.name)
    if any(joint.nv and joint.parent == mount.name and joint.child == following for joint in subject.tree):
        return f"is fixed to {mount.name!r}, which is not the last link", f"fix it to {following!r} or beyond"
    point, axis = _axis(subject, chain[0], frame)
    if chain[0].type is not JointType.REVOLUTE or np.linalg.norm(np.cross(point, axis)) > _NEAR:
        return None
    # Outward is away from the wrist. On an arm with fewer joints, such as a SCARA, there is no telling.
    depths = [-_axis(subject, joint, frame)[0] @ axis for joint in chain[:2] if len(chain) >= 5]
    depth = next((depth for depth in depths[::-1] if abs(depth) > 0.02), axis[outward])
    if (out := axis * math.copysign(1, depth))[outward] > _PARALLEL:
        return None
    fault = f"points out of the arm with {_named(out)}, and not with {'xyz'[outward]}"
    return fault, f"turn it so that {'xyz'[outward]} runs outward along the axis of {chain[0].name!r}"


def _named(direction: Array) -> str:
    main = int(np.abs(direction).argmax())
    is_axis = abs(direction[main]) > _PARALLEL
    return "-" * int(direction[main] < 0) + "xyz"[main] if is_axis else f"({numbers(direction.round(2))})"
