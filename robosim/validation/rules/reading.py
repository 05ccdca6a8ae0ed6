"""The texts of the findings that readers give, and what those findings leave in doubt."""

from collections.abc import Iterable

from robosim.description import codes
from robosim.description.registry import Aspect, Doubts, declare
from robosim.diagnostics import Finding

_TEXTS = {
    codes.UNREADABLE_FILE: """A file does not exist or cannot be opened.

        It may be the one that you named, or one that it includes.
        """,
    codes.MALFORMED_XML: """The file is not XML, or its XML or USD is broken.

        Look for an unclosed tag or quote at or before the line given, and for the marks of a merge conflict.

            Bad:  <link name="base">
            Good: <link name="base"/>
        """,
    codes.NOT_A_ROBOT: """The file is not USD, and its root element is none of `<robot>`, `<mujoco>` and `<sdf>`.

        Launch files and MJCF fragments are not robots. For a fragment, name the file that includes it.
        """,
    codes.TOO_LARGE: """The input goes beyond a limit on size, nesting, includes or expansion.

        The limits lie far above real robots. The usual cause is a macro or an include that calls itself.
        """,
    codes.TOLERATED_XML: """The XML has a fault that strict parsers refuse, but only one reading.

        robosim loads it; other tools may not. Examples are text before the declaration and undeclared prefixes.

            Bad:  <robot name="arm"><drake:joint/></robot>
            Good: <robot name="arm" xmlns:drake="http://drake.mit.edu"><drake:joint/></robot>
        """,
    codes.MISSING_VALUE: """A required element or attribute is absent.

        No default would be safe to assume.

            Bad:  <cylinder radius="0.04"/>
            Good: <cylinder radius="0.04" length="0.3"/>
        """,
    codes.BAD_VALUE: """A value is not of the kind that its attribute takes.

        It is no finite number, has too few or too many parts, or is not one of the words allowed.

            Bad:  <origin xyz="0 0.3"/>
            Good: <origin xyz="0 0 0.3"/>
        """,
    codes.TOLERATED_VALUE: """A value is not as the format demands, but has only one reading.

        The finding says what was assumed. Other tools may refuse the value, or read another number from it.

            Bad:  <origin xyz="0 0 0,35"/>
            Good: <origin xyz="0 0 0.35"/>
        """,
    codes.IGNORED_ELEMENT: """An element has no effect.

        It repeats one that came before, or means nothing there. A mimic on a fixed joint, which reduced models
        leave behind, is only a note.

            Bad:  <origin xyz="0 0 1"/> <origin rpy="0 0 1.57"/>
            Good: <origin xyz="0 0 1" rpy="0 0 1.57"/>
        """,
    codes.EXTENSION: """The file uses something that its version of URDF does not have.

        robosim reads it; other tools may skip or refuse it. Capsules and `quat_xyzw` need `<robot version="1.1">`,
        and limits on acceleration and jerk need 1.2.
        """,
    codes.DUPLICATE_NAME: """Two elements of one kind have the same name.

        In xacro, the usual cause is a macro called twice with the same prefix.
        """,
    codes.UNDEFINED_NAME: """An element refers to a link, joint or other name that nothing defines.

        The hint gives the nearest name that exists.

            Bad:  <link name="upper_arm"/> ... <parent link="upperarm"/>
            Good: <link name="upper_arm"/> ... <parent link="upper_arm"/>
        """,
    codes.SEVERAL_PARENTS: """A link is the child of more than one joint.

        Joints form a tree. To close a loop, use a `<loop>` element, or an MJCF equality.
        """,
    codes.SEVERAL_ROOTS: """The links do not form one tree.

        A link that is no joint's child is a root, and a URDF has exactly one.
        """,
    codes.NO_LINKS: """The file has no links.

        A xacro file may only define macros; name the file that calls them.
        """,
    codes.IMPOSSIBLE_JOINT: """A joint cannot exist as written.

        It joins a link to itself or to its own ancestor, mimics go round in a ring, or a free joint lies below
        another body.
        """,
    codes.ZERO_AXIS: """A joint's axis is the zero vector, which has no direction.

        Exporters write it on fixed joints, where it does no harm until the type is changed.

            Bad:  <axis xyz="0 0 0"/>
            Good: <axis xyz="0 0 1"/>
        """,
    codes.AXIS_NOT_UNIT: """A URDF axis is not of unit length.

        robosim normalises it. Tools that do not will move the joint too far or too little.

            Bad:  <axis xyz="0 1 1"/>
            Good: <axis xyz="0 0.7071 0.7071"/>
        """,
    codes.UNDECLARED_WORLD: """A joint's parent is `world`, but no link has that name.

        robosim fixes the joint to the world. ROS tools need `<link name="world"/>`.
        """,
    codes.MISSING_LIMIT: """A revolute or prismatic URDF joint has no range.

        robosim leaves it unlimited. ROS tools refuse the file if `<limit>` is absent, and lock the joint at zero
        if only `lower` and `upper` are. A joint that turns without end is `continuous`.

            Bad:  <limit effort="20" velocity="2"/>
            Good: <limit lower="-1.5" upper="1.5" effort="20" velocity="2"/>
        """,
    codes.MISSING_EFFORT_OR_VELOCITY: """A URDF limit lacks `effort` or `velocity`.

        Both are required before URDF 1.2, and ROS tools refuse the file. robosim takes them as unlimited.

            Bad:  <limit lower="-1.5" upper="1.5" effort="20"/>
            Good: <limit lower="-1.5" upper="1.5" effort="20" velocity="2"/>
        """,
    codes.IGNORED_LIMIT: """A joint has position limits that its type ignores.

        A continuous joint turns without end, whatever `lower` and `upper` say. A whole turn or more each way is
        only a note.

            Bad:  <joint type="continuous"> ... <limit lower="-3" upper="3" effort="6" velocity="4"/>
            Good: <joint type="revolute"> ... <limit lower="-3" upper="3" effort="6" velocity="4"/>
        """,
    codes.ESTIMATED_INERTIA: """A link's inertia was estimated, as `--fill-inertia` asked, or is its format's default.

        The estimate is enough to simulate with, but not to predict the real robot's torques.
        """,
    codes.MISSING_MESH: """A mesh file was not found.

        The finding says where robosim looked. `--package NAME=DIR` says where a package lies. If a whole package
        or folder is missing, there is one finding for it. That is a note if it is a package on which the robot's own
        `package.xml` depends, and a warning if it is another that only supplies some of the meshes.
        """,
    codes.UNREADABLE_MESH: """A mesh file exists but cannot be read.

        It is cut short, has no triangles, or is a Git LFS pointer and not the mesh itself.
        """,
    codes.XACRO_FAILED: """The xacro could not be expanded.

        The finding has xacro's own message. Give arguments with `--arg NAME:=VALUE`, and packages with
        `--package NAME=DIR`.
        """,
    codes.XACRO_LEFTOVER: """A file that should be plain URDF still holds xacro.

        Other tools do not expand it, and skip that part or refuse the file.
        """,
    codes.XACRO_MESSAGE: """xacro gave a warning while it expanded the file.

        It comes from the file's own `xacro.warning` call, or from a form that xacro no longer recommends.
        """,
    codes.ABSENT_PACKAGE: """A xacro file draws on a package that is not there, so the robot was checked without it.

        The finding says what was left out. It is only a note if `package.xml` declares the dependency. The rules
        that need the whole robot, such as those on names in `<gazebo>` blocks, wait for `--package NAME=DIR`.
        `load` refuses such a file.
        """,
    codes.NO_USABLE_DEFAULT: """An argument has no default that leads to a file, so each value that does was checked.

        Makers do this so that users must name their model. A search of a folder takes the values from the names of
        the files and folders that are there. `--arg`, or the configuration's `args` or `matrix`, chooses instead.
        """,
    codes.NOT_SIMULATED: """The file uses a feature that robosim reads past and does not simulate.

        The file is not at fault, so `validate` shows this as a note. `load` and `step` warn of it.
        """,
}

_IN_DOUBT = {
    codes.MISSING_LIMIT.code: Aspect.RANGE,
    codes.IGNORED_LIMIT.code: Aspect.RANGE,
    codes.ESTIMATED_INERTIA.code: Aspect.INERTIAL,
    codes.MISSING_VALUE.code: Aspect.ALL,
    codes.BAD_VALUE.code: Aspect.ALL,
}

_SAID_ONCE = (codes.TOLERATED_VALUE, codes.IGNORED_LIMIT, codes.AXIS_NOT_UNIT, codes.ESTIMATED_INERTIA)

for _code, _text in _TEXTS.items():
    declare(_code.code, _code.name, _code.severity, _text, once=_code in _SAID_ONCE)


def note_doubts(findings: Iterable[Finding], doubts: Doubts) -> None:
    """Record what the readers had to make up, so that no rule finds fault with that."""
    for finding in findings:
        doubts.add(finding.element, _IN_DOUBT.get(finding.code, Aspect.NONE))
