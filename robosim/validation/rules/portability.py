"""Rules about what robosim forgives and other tools do not: mesh paths, and links with no inertial element."""

import os
from collections.abc import Iterator

from robosim.description import WORLD
from robosim.description.registry import Aspect, Family, Problem
from robosim.diagnostics import Severity, Source
from robosim.formats.meshes.reader import MeshFile
from robosim.formats.paths import enclosing_package, seen_from, split_package
from robosim.validation.rules.similar_names import name_hint
from robosim.validation.rules.subject import Subject

rules = Family[Subject]()


@rules.rule("MSH003", Severity.WARNING, once=True)
def guessed_mesh_path(subject: Subject) -> Iterator[Problem]:
    """A mesh was found only by guessing, so other tools will not find it.

    robosim forgives a wrong package, folder, scheme, slash or letter case. RViz, MoveIt, Gazebo and MuJoCo do not.
    It is only a note where the path names a package that is not there at all, as when a folder was downloaded
    under another name: the path may be right once the package is installed.

        Bad:  <mesh filename="package://arm/meshes/Base.STL"/>
        Good: <mesh filename="package://arm/meshes/base.stl"/>
    """
    tools = "MuJoCo on Linux" if subject.reading.format == "mjcf" else "RViz, MoveIt and Gazebo"
    for mesh, file in guessed_meshes(subject):
        right = mesh.locator.reference_to(file, mesh.reference, may_name_package=subject.urdf is not None)
        message = f"mesh {mesh.reference!r} of {mesh.owner!r} was found only by guessing; {tools} will miss it"
        if right is None:
            package = (split_package(mesh.reference) or ("",))[0]
            hint = f"{seen_from(mesh.locator.folder, file)} was taken; give --package {package}=DIR to check the path"
        else:
            hint = f"it is at {right}"
        yield Problem(mesh.source, mesh.owner, message, hint, is_note=right is None)


@rules.rule("POR003", Severity.NOTE, once=True)
def one_kilogram_in_pybullet(subject: Subject) -> Iterator[Problem]:
    """A link has no inertial element, and PyBullet gives such a link 1 kg.

    URDF and robosim give it none, which is right for a frame. In PyBullet, a tool frame then loads the wrist and a
    few sensor frames outweigh a small robot. An inertial element of zeros means the same to both.

        Bad:  <link name="tool"/>
        Good: <link name="tool"><inertial><mass value="0"/><inertia ixx="0" ... izz="0"/></inertial></link>
    """
    if subject.urdf is None or not any(link.mass for link in subject.links):
        return
    has_weighty_base = subject.links[0].name != WORLD and any(link.mass for link in subject.bodies.get(-1, ()))
    for link, body in zip(subject.links, subject.body_of, strict=True):
        is_bare = "inertial" not in link.sources and not link.is_filler and link.name != WORLD
        if is_bare and (body >= 0 or has_weighty_base) and not subject.doubts.cover(link.name, Aspect.MASS):
            message = f"link {link.name!r} has no inertial element, so PyBullet gives it 1 kg"
            yield Problem(link.source, link.name, message, "give it one with a mass and inertia of 0")


@rules.rule("POR004", Severity.NOTE, once=True)
def relative_mesh_path(subject: Subject) -> Iterator[Problem]:
    """A URDF in a ROS package names a mesh by a bare path.

    PyBullet, MuJoCo and Drake look beside the file. ROS passes a robot around as text, so RViz and MoveIt cannot.

        Bad:  <mesh filename="../meshes/base.stl"/>
        Good: <mesh filename="package://arm/meshes/base.stl"/>
    """
    for mesh, file in _found_meshes(subject) if subject.urdf else ():
        is_bare = ":" not in mesh.reference[2:] and not mesh.locator.needs_guess(mesh.reference, file)
        if is_bare and (package := enclosing_package(os.path.dirname(os.path.normpath(file)))):
            message = f"mesh {mesh.reference!r} of {mesh.owner!r} has a bare path, which RViz and MoveIt cannot follow"
            hint = f"write package://{package[0]}/{seen_from(package[1], file)}"
            yield Problem(mesh.source, mesh.owner, message, hint)


@rules.rule("POR005", Severity.NOTE, once=True)
def undefined_material(subject: Subject) -> Iterator[Problem]:
    """A visual names a material that nothing defines.

    robosim draws it in its default colour. urdfdom warns, and RViz draws it red.

        Bad:  <material name="grey"><color .../></material> ... <material name="gray"/>
        Good: <material name="grey"><color .../></material> ... <material name="grey"/>
    """
    if (root := subject.urdf) is None or subject.is_partial:
        return
    visuals = [(link, visual) for link in root.find_all("link") for visual in link.find_all("visual")]
    uses = [(link.attributes.get("name"), node) for link, visual in visuals if (node := visual.find("material"))]
    definitions = [*root.find_all("material"), *(node for _, node in uses if node.children)]
    known = {node.attributes.get("name", "") for node in definitions}
    for link, node in uses:
        if (name := node.attributes.get("name")) and name not in known:
            message = f"link {link!r}: the material {name!r} is not defined"
            yield Problem(node.source, link, message, name_hint(name, known, "give it a <color>"))


@rules.rule("POR006", Severity.WARNING, once=True)
def joint_named_as_link(subject: Subject) -> Iterator[Problem]:
    """A joint of a URDF has the name of a link.

    URDF allows it. In SDFormat both are frames and must differ, so Gazebo cannot convert the robot. It is only a
    note in a file that has PyBullet's extensions and no `<gazebo>` block.

        Bad:  <link name="gripper"/> <joint name="gripper" ...>
        Good: <link name="gripper"/> <joint name="gripper_joint" ...>
    """
    if (root := subject.urdf) is None:
        return
    links, joints = root.find_all("link"), root.find_all("joint")
    is_for_pybullet = any(link.find("contact") for link in links)
    is_for_pybullet |= any(joint.attributes.get("type") == "spherical" for joint in joints)
    names = {link.attributes.get("name") for link in links}
    for joint in joints:
        if (name := joint.attributes.get("name")) and name in names:
            message = f"joint {name!r} has the name of a link, which stops a conversion to SDFormat"
            is_note = is_for_pybullet and not root.find("gazebo")
            yield Problem(joint.source, name, message, "rename the joint or the link", is_note=is_note)


def guessed_meshes(subject: Subject, source: Source | None = None) -> Iterator[tuple[MeshFile, str]]:
    """Yield each mesh whose reference does not lead to it, with the file that was taken; all, or those at `source`."""
    blocks = subject.urdf.find_all("mujoco") if subject.urdf else []
    has_meshdir = any("meshdir" in node.attributes for block in blocks for node in block.children)
    for mesh, file in _found_meshes(subject, source):
        is_for_mujoco = has_meshdir and not split_package(mesh.reference)
        in_meshdir = (os.path.join(mesh.locator.mesh_folder, p) for p in (mesh.reference, os.path.basename(file)))
        if all(mesh.locator.needs_guess(way, file) for way in (mesh.reference, *(in_meshdir if is_for_mujoco else ()))):
            yield mesh, file


def _found_meshes(subject: Subject, source: Source | None = None) -> Iterator[tuple[MeshFile, str]]:
    meshes = {(m.source, m.reference): m for shape in subject.extents if isinstance(m := shape.mesh, MeshFile)}
    for mesh in meshes.values():
        if source in (None, mesh.source) and (file := mesh.locator.find(mesh.reference)):
            yield mesh, file
