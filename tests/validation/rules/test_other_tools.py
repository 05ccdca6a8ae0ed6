"""What the validator says of other tools, against those tools."""

import os

import pinocchio as pin
import pytest

import robosim
from support.faults import GRAB_BOX, HOOK, JIB_BOX, LUFF, NO_MASS, urdf, write_cube

DAMPING, MOUNT = '<dynamics damping="0.4"/>', '<child link="hook"/>'
RED = '<material name="red"><color rgba="1 0 0 1"/></material>'
CHANGES = [
    urdf(DAMPING, "<dynamics/>"),
    urdf(DAMPING, '<dynamics friction="0"/>'),
    urdf(DAMPING, '<safety_controller k_position="1"/>'),
    urdf(DAMPING, '<safety_controller k_velocity="stiff"/>'),
    urdf(DAMPING, '<calibration rising="x"/>'),
    urdf(DAMPING, "<calibration/>"),
    urdf(MOUNT, MOUNT + '<limit lower="0" upper="0"/>'),
    urdf(MOUNT, MOUNT + '<dynamics damping="x"/>'),
    urdf(MOUNT, MOUNT + '<axis xyz="x"/>'),
    urdf(MOUNT, MOUNT + "<mimic/>"),
    urdf(MOUNT, '<child link="hook "/>'),
    urdf('"luff" type="revolute"', '"luff" type="revolute "'),
    urdf('"twist" type="revolute"', '"twist" type="spherical"'),
    urdf(LUFF, 'lower="-1.2 " upper="1.9"'),
    urdf(LUFF, 'lower=" -1.2" upper="+1.9"'),
    urdf('effort="30"', 'effort="1e400"'),
    urdf('xyz="0 0 0.4"', 'xyz="0\t0\t0.4"'),
    urdf('xyz="0 0 0.4"', 'xyz=" 0  0 \n0.4 "'),
    urdf('xyz="0 0 0.4"', 'xyz="0 0\xa00.4"'),
    urdf(HOOK, HOOK + RED),
    urdf(HOOK, HOOK + RED + RED),
    urdf(HOOK, HOOK + "<?editor fold?>"),
    urdf(HOOK, HOOK + "<!-- <?editor fold?> -->"),
]
needs_urdfdom_6 = pytest.mark.skipif(pin.__version__ < "4", reason="an older Pinocchio has an older urdfdom")


def is_refused(path):
    try:
        pin.buildModelFromUrdf(str(path))
    except ValueError:
        return True
    return False


@needs_urdfdom_6
@pytest.mark.parametrize("change", CHANGES, ids=lambda change: change.new[-40:])
def test_a_refusal_is_foretold_exactly_when_urdfdom_refuses(tmp_path, change):
    path = change.write(tmp_path)

    assert bool(robosim.validate(path, select=["POR001"])) == is_refused(path)


@needs_urdfdom_6
@pytest.mark.parametrize("rate", ['acceleration="-3"', 'deceleration="-3"', 'jerk="fast"', 'jerk="3 "', 'jerk="3"'])
def test_the_rates_of_version_1_2(tmp_path, rate):
    path = urdf(LUFF, f"{LUFF} {rate}").write(tmp_path)
    path.write_text(path.read_text().replace('name="crane"', 'name="crane" version="1.2"'))

    assert ["ROS refuses" in finding.message for finding in robosim.validate(path)] == [True] * is_refused(path)


@pytest.mark.parametrize("name", ["", 'name="red"'])
def test_a_nameless_material_costs_the_link_its_collision_shapes(tmp_path, name):
    shape = f"<geometry>{JIB_BOX}</geometry>"
    visual = f'<visual>{shape}<material {name}><color rgba="1 0 0 1"/></material></visual>'
    path = str(urdf(NO_MASS, f"{NO_MASS}{visual}<collision>{shape}</collision>").write(tmp_path))

    shapes = pin.buildGeomFromUrdf(pin.buildModelFromUrdf(path), path, pin.COLLISION).geometryObjects

    is_lost = not any(shape.name.startswith("hook") for shape in shapes)
    assert [finding.code for finding in robosim.validate(path, select=["POR"])] == ["POR002"] * is_lost
    assert is_lost == (not name)


def test_utf16_is_refused_by_ros(tmp_path):
    path = urdf(HOOK, HOOK).write(tmp_path)
    path.write_text(path.read_text(), encoding="utf-16")

    assert is_refused(path)
    assert [finding.code for finding in robosim.validate(path)] == ["POR001"]


@pytest.mark.parametrize(
    ("reference", "code"),
    [
        ("package://crane/meshes/grab.obj", None),
        ("file://FOLDER/meshes/grab.obj", "POR007"),
        ("../meshes/grab.obj", "POR004"),
        ("ppackage://crane/meshes/grab.obj", "MSH003"),
        ("package://crane_ws/meshes/grab.obj", "MSH003"),
        ("package://crane/old/meshes/grab.obj", "MSH003"),
        ("package://crane/Meshes/grab.OBJ", "MSH003"),
        (r"package://crane\meshes\grab.obj", "MSH003"),
        ("$(find crane)/meshes/grab.obj", "MSH003"),
        ("/home/nobody/crane/meshes/grab.obj", "MSH003"),
    ],
)
def test_a_mesh_path_must_hold_as_it_is_written(tmp_path, reference, code):
    package = tmp_path / "crane_ws"
    for folder in ("meshes", "urdf"):
        (package / folder).mkdir(parents=True)
    (package / "package.xml").write_text("<package><name>crane</name></package>")
    write_cube(package / "meshes" / "grab.obj", 0.06)
    mesh = f'<mesh filename="{reference.replace("FOLDER", os.fspath(package))}"/>'

    findings = robosim.validate(urdf(GRAB_BOX, mesh).write(package / "urdf"))

    assert [finding.code for finding in findings] == [code] * bool(code)
    assert all(finding.hint.endswith(" package://crane/meshes/grab.obj") for finding in findings)


def test_loading_warns_of_a_value_in_the_wrong_place(tmp_path):
    robot = robosim.load(urdf('<origin xyz="0 0 0.4"/>', "<origin>0 0 0.4</origin>").write(tmp_path))

    assert [finding.code for finding in robot.warnings] == ["SPL004"]
