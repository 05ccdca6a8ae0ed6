"""Sound robots with one thing changed: a fault for each rule, and look-alikes that are right."""

from pathlib import Path
from typing import NamedTuple

FIXTURES = Path(__file__).parents[1] / "validation" / "rules" / "fixtures"
URDF, MJCF, LINKAGE, XACRO = "crane.urdf", "crane.xml", "linkage.urdf", "legs.xacro"


class Change(NamedTuple):
    """`old` becomes `new` in a fixture. A finding is expected on the line of `at`, or else of `new`."""

    fixture: str
    old: str
    new: str
    at: str | None = None

    def write(self, folder: Path) -> Path:
        text = (FIXTURES / self.fixture).read_text()
        assert self.old in text
        path = folder / self.fixture
        path.write_text(text.replace(self.old, self.new, 1))
        return path

    def line_in(self, path: Path) -> int:
        text = path.read_text()
        start = text.index(self.at) if self.at else (FIXTURES / self.fixture).read_text().index(self.old)
        return text[:start].count("\n") + 1


def urdf(old, new, at=None):
    return Change(URDF, old, new, at)


def mjcf(old, new, at=None):
    return Change(MJCF, old, new, at)


def write_cube(path: Path, side: float) -> None:
    corners = [(x * side / 2, y * side / 2, z * side / 2) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
    faces = ["1 2 4 3", "5 7 8 6", "1 5 6 2", "3 4 8 7", "1 3 7 5", "2 6 8 4"]
    path.write_text("".join(f"v {x} {y} {z}\n" for x, y, z in corners) + "".join(f"f {face}\n" for face in faces))


LUFF = 'lower="-1.2" upper="1.9"'
LUFF_LIMIT = f'<limit {LUFF} effort="30" velocity="1.5"/>'
TWIST = (
    '"twist" type="revolute">\n    <parent link="jib"/>\n    <child link="grab"/>\n    <origin xyz="0 0 0.5"/>\n'
    '    <axis xyz="0 0 -1"/>\n    <limit lower="-3" upper="3" effort="5" velocity="3"/>'
)
JIB_INERTIA = 'ixx="0.04208" iyy="0.04208" izz="0.00083"'
JIB_BOX = '<box size="0.05 0.05 0.5"/>'
GRAB_BOX = '<box size="0.1 0.04 0.04"/>'
JAW_INERTIAL = (
    '<inertial><mass value="0.05"/><inertia ixx="8e-6" iyy="8e-6" izz="8e-6" ixy="0" ixz="0" iyz="0"/></inertial>'
)
NO_MASS = '<inertial><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial>'
HOOK = f'<link name="hook">{NO_MASS}</link>'
BULK = '<geometry><box size="0.1 0.1 0.1"/></geometry>'
ANCHOR = 'xyz="0.4 0 0.3"'
RAM = '<geom size="0.04" mass="0.5"/>'


def _hook_with(mass, moments, rest=""):
    inertial = f'<inertial><mass value="{mass}"/><inertia {moments} ixy="0" ixz="0" iyz="0"/></inertial>'
    return urdf(HOOK, f'<link name="hook">{inertial}{rest}</link>')


def _after(block):
    return urdf(HOOK, HOOK + block)


def param(name, value):
    return f'<param name="{name}">{value}</param>'


def control(params, interface="position", joint="luff"):
    command = f'<command_interface name="{interface}">{params}</command_interface>'
    return _after(f'<ros2_control name="drives" type="system"><joint name="{joint}">{command}</joint></ros2_control>')


FAULTS = {
    "LIM001": [
        urdf(LUFF_LIMIT, "", '<joint name="luff"'),
        urdf("<limit " + LUFF, "<limt " + LUFF, '<joint name="luff"'),
    ],
    "LIM002": [urdf(' velocity="1.5"', ""), urdf('velocity="1.5"', 'velocty="1.5"')],
    "LIM003": [urdf('"twist" type="revolute"', '"twist" type="continuous"', 'lower="-3"')],
    "LIM010": [
        urdf(LUFF, 'lower="nan" upper="1.9"'),
        urdf('effort="30"', 'effort="NaN"'),
        mjcf("-160 160", "-160 nan"),
    ],
    "LIM011": [
        urdf(LUFF, 'lower="1.9" upper="-1.2"'),
        urdf('lower="0" upper="0.03"', 'lower="0.03" upper="0"'),
        mjcf('"-160 160"', '"160 -160"'),
        mjcf('"-70 110"', '"110 -70"'),
        mjcf('"-30 30"', '"30 -30"'),
        mjcf('"-2.79 2.79"', '"2.79 -2.79"'),
        Change(XACRO, "${-radians(20)}", "${radians(50)}"),
    ],
    "LIM012": [
        urdf(LUFF, 'lower="0.5" upper="0.5"'),
        urdf(LUFF_LIMIT, '<limit lower="0" upper="0" effort="0" velocity="0"/>'),
        mjcf('"-160 160"', '"30 30"'),
        mjcf('range="-160 160"', 'range="0 0" limited="true"'),
    ],
    "LIM013": [urdf('lower="-3" upper="3"', 'lower="-1e16" upper="1e16"')],
    "LIM014": [
        urdf(LUFF, 'lower="-68.8" upper="108.9"'),
        urdf(LUFF, 'lower="0" upper="12"'),
        urdf(LUFF, 'lower="-1.2" upper="110"'),
        urdf('lower="-3" upper="3"', 'lower="-720" upper="720"'),
        Change(XACRO, "${radians($(arg swing))}", "$(arg swing)"),
    ],
    "LIM015": [mjcf('"-70 110"', '"-1.22 1.92"'), mjcf('"-160 160"', '"-3 3"')],
    "LIM016": [urdf('upper="0.03"', 'upper="30"'), urdf('upper="0.03"', 'upper="8"'), mjcf('"0 0.1"', '"0 100"')],
    "LIM017": [
        urdf("<dynamics", '<safety_controller soft_lower_limit="-1" soft_upper_limit="2" k_velocity="9"/><dynamics'),
        urdf("<dynamics", '<safety_controller soft_lower_limit="1" soft_upper_limit="-1" k_velocity="9"/><dynamics'),
    ],
    "LIM026": [
        urdf("<dynamics", '<safety_controller soft_lower_limit="0" soft_upper_limit="0" k_velocity="9"/><dynamics'),
        urdf("<dynamics", '<safety_controller k_velocity="9"/><dynamics'),
    ],
    "POR006": [urdf('joint name="twist"', 'joint name="grab"')],
    "LIM018": [
        mjcf('range="-160 160"', 'range="-160 160" limited="false"'),
        mjcf('gear="20"', 'gear="20" ctrllimited="false"'),
    ],
    "LIM019": [urdf('"twist" type="revolute"', '"twist" type="fixed"', 'lower="-3"')],
    "LIM020": [urdf('effort="30"', 'effort="-30"'), urdf('effort="30" velocity="1.5"', 'effort="-1" velocity="-1"')],
    "LIM021": [urdf('effort="30"', 'effort="0"'), urdf('effort="30" velocity="1.5"', 'effort="0" velocity="0"')],
    "LIM022": [
        urdf('velocity="1.5"', 'velocity="86"'),
        urdf('velocity="1.5"', 'velocity="45"'),
        urdf('velocity="1.5"', 'velocity="0.026"'),
        urdf('velocity="0.1"', 'velocity="100"'),
        urdf('velocity="3"', 'velocity="1e6"'),
    ],
    "LIM023": [
        urdf('effort="30"', 'effort="30000"'),
        urdf('effort="20"', 'effort="1e6"'),
        urdf('effort="5"', 'effort="5000"'),
        urdf('effort="40"', 'effort="0.001"'),
    ],
    "LIM024": [urdf('upper="1.9"', 'upper="inf"')],
    "LIM025": [mjcf('"-160 160"', '"0 0"'), mjcf('"-30 30"', '"0 0"')],
    "GEO005": [
        urdf('<origin xyz="0 0 0.4"/>', '<origin xyz="0 0 0.4" rpy="0 0 90"/>'),
        mjcf('"hook"', '"hook" euler="1.5708 0 0"'),
    ],
    "LIM030": [urdf(LUFF, 'lower="0.3" upper="1.9"'), mjcf('range="0 0.1"', 'range="0 0.1" ref="0.2"')],
    "LIM031": [
        mjcf('qpos="0 1.5 0"', 'qpos="0 86 0"'),
        mjcf('qpos="0 1.5 0"', 'qpos="0 1.5 0.11"'),
        mjcf('ctrl="0 1.5 0"', 'ctrl="0 1.5 2"'),
    ],
    "LIM032": [
        mjcf('"-2.79 2.79"', '"-160 160"'),
        mjcf('"-2.79 2.79"', '"-2.79 3"'),
        mjcf('kp="50"', 'kp="50" gear="0.5"'),
    ],
    "PHY001": [urdf('damping="0.4"', 'damping="-0.4"'), mjcf('axis="0 1 0"', 'axis="0 1 0" armature="-0.1"')],
    "PHY002": [
        urdf('multiplier="-1"', 'multiplier="1"'),
        urdf('multiplier="-1"', 'multiplier="-1" offset="0.005"'),
        mjcf(
            "<actuator>", '<equality><joint joint1="reach" joint2="luff" polycoef="0 0.1 0 0 0"/></equality><actuator>'
        ),
    ],
    "PHY003": [
        urdf('effort="30"', 'effort="7"'),
        mjcf('"-30 30"', '"-5 5"', '"luff" axis'),
        mjcf('gear="20"', 'gear="2"', '"reach" type'),
    ],
    "PHY004": [Change(LINKAGE, ANCHOR, 'xyz="0.9 0 0.3"', "<loop"), Change(LINKAGE, ANCHOR, 'xyz="0.69 0 0"', "<loop")],
    "PHY005": [Change(LINKAGE, ANCHOR, 'xyz="0.41 0 0.3"', "<loop")],
    "INE010": [
        urdf('mass value="2"', 'mass value="-2"'),
        mjcf(RAM, RAM + '<inertial pos="0 0 0" mass="-0.5" diaginertia="3e-4 3e-4 3e-4"/>'),
    ],
    "INE011": [
        urdf(JAW_INERTIAL, "", '<link name="left_jaw"'),
        urdf('mass value="2"', 'mass value="0"'),
        urdf(HOOK, f'<link name="hook"><visual>{BULK}</visual><collision>{BULK}</collision></link>'),
        mjcf(RAM, "", '<body name="ram"'),
    ],
    "INE012": [
        urdf(JIB_INERTIA + ' ixy="0"', JIB_INERTIA + ' ixy="0.05"'),
        urdf(JIB_INERTIA, 'ixx="0" iyy="0" izz="0"'),
        urdf(JIB_INERTIA, 'ixx="-0.04208" iyy="0.04208" izz="0.00083"'),
    ],
    "INE013": [
        urdf(JIB_INERTIA, 'ixx="0.4208" iyy="0.04208" izz="0.00083"'),
        mjcf(RAM, RAM + '<inertial pos="0 0 0" mass="0.5" diaginertia="3e-4 3e-4 7e-4"/>'),
    ],
    "INE014": [
        urdf(JIB_INERTIA, 'ixx="1" iyy="1" izz="1"'),
        urdf(JIB_INERTIA, 'ixx="1e-6" iyy="1e-6" izz="1e-6"'),
        _hook_with(0.001, 'ixx="1" iyy="1" izz="1"'),
    ],
    "INE015": [
        urdf('mass value="2"', 'mass value="2000"'),
        urdf('mass value="2"', 'mass value="0.002"'),
        mjcf('mass="0.5"', 'mass="500"'),
    ],
    "INE016": [
        urdf('<origin xyz="0 0 0.25"/>', '<origin xyz="0 0 250"/>', '<inertial>\n      <origin xyz="0 0 250'),
        urdf('<origin xyz="0 0 0.25"/>', '<origin xyz="0 0 -0.25"/>', '<inertial>\n      <origin xyz="0 0 -0.25'),
    ],
    "INE017": [
        urdf(JIB_INERTIA, 'ixx="42080" iyy="42080" izz="830"'),
        urdf(JIB_INERTIA, 'ixx="0.4208" iyy="0.4208" izz="0.0083"'),
        urdf(JIB_INERTIA, 'ixx="4.2e-4" iyy="4.2e-4" izz="8.3e-6"'),
    ],
    "GEO001": [
        urdf('radius="0.04"', 'radius="-0.04"'),
        urdf(JIB_BOX, '<box size="0.05 0 0.5"/>'),
        urdf(GRAB_BOX, '<mesh filename="metres.obj" scale="1 0 1"/>'),
        mjcf('size="0.04" ', 'size="-0.04" '),
    ],
    "GEO002": [
        urdf('<origin xyz="0 0 0.5"/>', '<origin xyz="0 0 500"/>'),
        mjcf('pos="0 0 0.5"', 'pos="0 0 500"', '"reach" type'),
    ],
    "GEO003": [
        urdf(GRAB_BOX, '<mesh filename="millimetres.obj"/>'),
        urdf(GRAB_BOX, '<mesh filename="metres.obj" scale="0.001 0.001 0.001"/>'),
        urdf(JIB_BOX, '<box size="50 50 500"/>'),
        urdf('<box size="0.2 0.2 0.1"/>', '<box size="200 200 100"/>'),
    ],
    "MSH001": [urdf(GRAB_BOX, '<mesh filename="package://gone/grab.stl"/>')],
    "MSH002": [urdf(GRAB_BOX, '<mesh filename="empty.stl"/>')],
    "SPL001": [
        urdf('<origin xyz="0 0 0.4"/>', '<orign xyz="0 0 0.4"/>'),
        urdf('<origin xyz="0 0 0.4"/>', '<origin xzy="0 0 0.4"/>'),
        urdf('<origin xyz="0 0 0.25"/>', '<Origin xyz="0 0 0.25"/>'),
        urdf('<origin xyz="0 0 0.25" rpy', '<origin pos="0 0 0.25" rpy'),
        urdf('upper="1.9"', 'uper="1.9"'),
        urdf('multiplier="-1"', 'multipler="-1"'),
        urdf("<dynamics damping", "<dynamics dampening"),
        urdf(JAW_INERTIAL, JAW_INERTIAL.replace("inertial", "inertail")),
    ],
    "SPL002": [urdf(NO_MASS, NO_MASS + '<origin xyz="0 0 0.1"/>')],
    "SPL004": [
        urdf('<origin xyz="0 0 0.4"/>', "<origin><xyz>0 0 0.4</xyz></origin>"),
        urdf('<origin xyz="0 0 0.4"/>', "<origin>0 0 0.4</origin>"),
        urdf('<axis xyz="0 1 0"/>', "<axis><xyz>0 1 0</xyz></axis>"),
        urdf('name="luff"', 'name="luff" axis="0 1 0"'),
        urdf('damping="0.4"/>', 'damping="0.4"><friction>2</friction></dynamics>'),
        urdf('velocity="1.5"', 'velocity="1.5" damping="2"'),
        urdf(JIB_BOX, JIB_BOX.replace("/>", ' scale="2 2 2"/>')),
    ],
    "SPL005": [
        urdf('velocity="1.5"', 'velocity="1.5" current="8"'),
        urdf("<dynamics", '<controller_gains Kp="1"/><dynamics'),
        urdf("<dynamics", '<calibration rising="0.1"/><dynamics'),
        urdf('damping="0.4"/>', 'damping="0.4"/> 0.2', '<joint name="luff"'),
        urdf('<child link="hook"/>', '<child link="hook"/><dynamics damping="3"/>'),
        mjcf("<keyframe>", "<keyframe>home"),
    ],
    "POR001": [urdf('<dynamics damping="0.4"/>', "<dynamics/>")],
    "POR002": [urdf('mass value="2"', 'mass value="2 "')],
    "POR003": [urdf(HOOK, '<link name="hook"/>')],
    "POR005": [urdf(NO_MASS, NO_MASS + f'<visual>{BULK}<material name="steel"/></visual>')],
    "MSH003": [urdf(GRAB_BOX, '<mesh filename="Metres.OBJ"/>'), urdf(GRAB_BOX, '<mesh filename="old/metres.obj"/>')],
    "CTL001": [
        control("", joint="lift"),
        _after('<ros2_control><joint name="right"><param name="mimic">lft</param></joint></ros2_control>'),
    ],
    "CTL002": [_after('<transmission name="t"><joint name="lift"/><actuator name="m"/></transmission>')],
    "CTL003": [
        _after('<gazebo reference="gib"><mu1>1</mu1></gazebo>'),
        _after("<gazebo><plugin><left_joint>wheel</left_joint></plugin></gazebo>"),
    ],
    "CTL004": [control(param("min", "{-pi/4}")), control(param("min", 1) + param("max", -1))],
    "CTL005": [
        control(param("max", 2)),
        control(param("min", -2), "velocity"),
        control(param("max", 31), "effort"),
        control(param("initial_value", -1.3)),
    ],
    "SPL003": [
        mjcf('damping="0.2"', 'dampng="0.2"'),
        mjcf('range="-160 160"', 'rnage="-160 160"'),
        mjcf("<site ", "<sight "),
        mjcf('angle="degree"', 'angel="radian"'),
        mjcf(RAM, RAM.replace("geom", "goem")),
    ],
    "CFG001": [urdf(HOOK, HOOK + "<!-- robosim: ignore LIM999 -->"), urdf(HOOK, HOOK + "<!-- robosim: skip -->")],
    "CFG002": [urdf(HOOK, HOOK + "<!-- robosim: ignore LIM011 -->")],
    "XML002": [urdf(HOOK, "<link name=hook/>")],
    "XML003": [Change(LINKAGE, (FIXTURES / LINKAGE).read_text(), "<launch/>")],
    "XML004": [mjcf(RAM, '<replicate count="100000000">' + RAM + "</replicate>")],
    "XML005": [urdf(HOOK, HOOK + "<drake:frame/>")],
    "VAL001": [urdf('radius="0.04" length="0.4"', 'radius="0.04"'), urdf('mass value="2"', 'mass vaule="2"')],
    "VAL002": [
        urdf('xyz="0 0 0.4"', 'xyz="0 0.4"'),
        urdf('upper="1.9"', 'upper="pi/2"'),
        urdf('mass value="2"', 'mass value="nan"'),
    ],
    "VAL003": [urdf('upper="1.9"', 'upper="1,9"')],
    "VAL004": [urdf("<dynamics", '<origin xyz="0 0 1"/><dynamics')],
    "VAL005": [
        urdf('velocity="1.5"', 'velocity="1.5" jerk="90"'),
        urdf('<cylinder radius="0.04"', '<capsule radius="0.04"'),
    ],
    "TRE001": [
        urdf('joint name="twist"', 'joint name="luff"'),
        mjcf('joint name="reach"', 'joint name="reach"/><joint name="reach"'),
    ],
    "TRE002": [urdf('<parent link="jib"/>', '<parent link="gib"/>'), mjcf('joint="reach"', 'joint="reech"')],
    "TRE003": [urdf(HOOK, HOOK + '<joint name="stay" type="fixed"><parent link="foot"/><child link="jib"/></joint>')],
    "TRE004": [urdf(HOOK, HOOK + '<link name="lamp"/>')],
    "TRE005": [Change(LINKAGE, (FIXTURES / LINKAGE).read_text(), '<robot name="empty"/>')],
    "TRE006": [mjcf(RAM, RAM + '<body><freejoint/><geom size="0.1"/></body>')],
    "TRE007": [urdf('<axis xyz="0 1 0"/>', '<axis xyz="0 0 0"/>'), mjcf('axis="0 1 0"', 'axis="0 0 0"')],
    "TRE008": [urdf('<axis xyz="0 1 0"/>', '<axis xyz="0 3 0"/>')],
    "TRE009": [urdf(HOOK, HOOK + '<joint name="bolt" type="fixed"><parent link="world"/><child link="foot"/></joint>')],
    "XAC001": [Change(XACRO, "${y}", "${why}")],
    "XAC002": [urdf(HOOK, HOOK + '<xacro:sensors xmlns:xacro="http://www.ros.org/wiki/xacro"/>')],
    "XAC003": [
        Change(
            XACRO, '<link name="trunk"/>', """<link name="trunk"/><xacro:if value="${xacro.warning('old') or 0}"/>"""
        )
    ],
    "SIM001": [mjcf("<keyframe>", '<sensor><user dim="1"/></sensor><keyframe>')],
}

# What is probably meant, and so only a note.
MEANT = [
    ("CTL002", _after('<transmission name="t"><joint name="winch"/><actuator name="winch"/></transmission>')),
    ("CTL003", _after('<gazebo reference="gone"><material>Gazebo/Red</material></gazebo>')),
    ("MSH003", urdf(GRAB_BOX, '<mesh filename="package://not_installed/metres.obj"/>')),
    ("LIM030", mjcf('"-70 110"', '"20 110"')),
    ("VAL004", urdf('<child link="hook"/>', '<child link="hook"/><mimic joint="left"/>')),
    ("LIM003", urdf(TWIST, TWIST.replace("revolute", "continuous").replace('3" ', '6.2832" ', 2))),
    (
        "LIM017",
        urdf("<dynamics", '<safety_controller soft_lower_limit="-11" soft_upper_limit="12" k_velocity="9"/><dynamics'),
    ),
    ("LIM014", urdf('lower="-3" upper="3"', 'lower="-20" upper="20"')),
    ("LIM021", urdf(TWIST, TWIST.replace("revolute", "continuous").split("lower")[0] + 'effort="0" velocity="0"/>')),
    ("LIM030", urdf(LUFF, 'lower="0.07" upper="1.9"')),
    ("LIM030", urdf('lower="-3" upper="3"', 'lower="0.82" upper="5.463"')),
    ("INE013", _hook_with(1e-6, 'ixx="1e-9" iyy="1e-9" izz="9e-9"')),
    (
        "INE015",
        _hook_with(0.1, 'ixx="0" iyy="0" izz="0"', f"<visual>{BULK.replace('0.1', '0.005')}</visual>"),
    ),
    ("INE017", _hook_with(0.1, 'ixx="0" iyy="0" izz="0"', f"<collision>{BULK}</collision>")),
    ("INE014", _hook_with(0.1, 'ixx="1e-6" iyy="1e-6" izz="1e-6"', f"<collision>{BULK}</collision>")),
]

HINTS = [
    (urdf('effort="30"', 'effort="-1"'), "give the drive's rating"),
    (
        urdf(
            HOOK,
            _hook_with(1, 'ixx="1" iyy="1" izz="1"').new.replace('ixy="0" ixz="0" iyz="0"', 'ixy="1" ixz="1" iyz="1"'),
        ),
        "write 0 for ixy, ixz and iyz",
    ),
]

LOOK_ALIKES = [
    urdf('lower="-3" upper="3"', 'lower="-6.981" upper="6.981"'),
    urdf('lower="-3" upper="3"', 'lower="-12.566" upper="12.566"'),
    urdf('lower="-3" upper="3"', 'lower="0" upper="62.83"'),
    urdf(LUFF, 'lower="-0.02" upper="0.02"'),
    urdf(LUFF, 'lower="0" upper="1.9"'),
    urdf('velocity="3"', 'velocity="21"'),
    urdf('effort="30"', 'effort="7.5"'),
    urdf('effort="30"', 'effort="1000"'),
    urdf(TWIST, TWIST.replace("revolute", "continuous").replace('lower="-3" upper="3" ', "")),
    urdf(
        'type="revolute">\n    <parent link="foot"/>\n    <child link="mast"/>\n'
        '    <origin xyz="0 0 0.1"/>\n    <axis xyz="0 0 1"/>\n    <limit lower="-2.8" upper="2.8"',
        'type="prismatic"><parent link="foot"/><child link="mast"/><limit lower="0" upper="12"',
    ),
    urdf('lower="-0.03" upper="0" effort="20"', 'lower="-0.03" upper="0" effort="0"'),
    urdf("<dynamics", '<safety_controller soft_lower_limit="-1.2" soft_upper_limit="1.9" k_velocity="9"/><dynamics'),
    urdf("<dynamics", '<calibration rising="0"/><dynamics'),
    control(param("min", -1.2) + param("max", 1.9001) + param("initial_value", 0.5)),
    control(param("max", 900), "temperature"),
    _after('<gazebo reference="luff"><provideFeedback>1</provideFeedback></gazebo>'),
    _after('<transmission name="t"><joint name="luff"/><actuator name="m"/></transmission>'),
    urdf(GRAB_BOX, '<mesh filename="millimetres.obj" scale="0.001 -0.001 0.001"/>'),
    urdf(GRAB_BOX, '<mesh filename="metres.obj"/>'),
    urdf('<box size="0.2 0.2 0.1"/>', '<box size="4 4 0.1"/>'),
    urdf(NO_MASS, NO_MASS + '<visual><geometry><sphere radius="0.01"/></geometry></visual>'),
    urdf(HOOK, HOOK + '<gazebo reference="jib"><orgin/><mu1>1</mu1></gazebo>'),
    _hook_with(0.1, 'ixx="0" iyy="0" izz="0"'),
    _hook_with(
        1e-6, 'ixx="1e-9" iyy="1e-9" izz="1e-9"', '<visual><geometry><box size="0.02 0.02 0.02"/></geometry></visual>'
    ),
    _hook_with(
        1, 'ixx="0.001" iyy="0.001" izz="0.001"', '<collision><geometry><sphere radius="0.05"/></geometry></collision>'
    ),
    _hook_with(
        0.1,
        'ixx="8.33e-5" iyy="8.33e-5" izz="1.67e-4"',
        '<collision><geometry><box size="0.1 0.1 0.001"/></geometry></collision>',
    ),
    mjcf('range="0 0.1"', 'range="-0.1 0.2" ref="0.15"'),
    mjcf(RAM, RAM + '<body><joint range="-5 5"/><geom size="0.02"/></body>'),
    mjcf(RAM, RAM + '<body><joint axis="1 0 0"/><joint axis="0 1 0"/><geom size="0.02"/></body>'),
    mjcf('"-2.79 2.79"', '"-2.793 2.793"'),
    mjcf('kp="50" ctrlrange="-2.79 2.79"', 'kp="50" gear="2" ctrlrange="-5.5 5.5"'),
    mjcf(
        '<position name="slewer" joint="slew" kp="50" ctrlrange="-2.79 2.79"', '<velocity joint="slew" ctrlrange="-9 9"'
    ),
    mjcf(
        '<motor name="pusher" joint="reach" gear="20" ctrlrange="-1 1"/>',
        '<motor joint="reach" ctrlrange="-3 3"/><motor joint="reach" ctrlrange="-3 3"/>',
    ),
    Change(LINKAGE, ANCHOR, 'xyz="0.40004 0 0.3"'),
]
