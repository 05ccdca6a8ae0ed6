"""Where includes are found, and what an included URDF brings."""

import pytest

import robosim
from robosim.model.kinematics import link_poses
from support import urdf_samples as urdf
from support.meshes import write_tray
from support.sdf_samples import joint, link, sdf, shape, world

FUEL = "https://fuel.gazebosim.org/1.0/Some One/models"


def include(uri):
    return f"<include><uri>{uri}</uri></include>"


def put_model(folder, *parts):
    folder.mkdir(parents=True)
    (folder / "model.config").write_text('<model><sdf version="1.9">model.sdf</sdf></model>')
    (folder / "model.sdf").write_text(sdf(*parts))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", str(tmp_path / "a/shelf"))
    monkeypatch.setenv("SDF_PATH", str(tmp_path / "a/rack"))
    monkeypatch.setenv("GZ_FUEL_CACHE_PATH", str(tmp_path / "a/cache"))
    return tmp_path


@pytest.mark.parametrize(
    ("uri", "place"),
    [
        ("crate", "a/shelf/crate"),
        ("file://crate", "a/shelf/crate"),
        ("crate/model.sdf", "a/rack/crate"),
        ("model://crate", ".gazebo/models/crate"),
        (f"{FUEL}/Big Crate", "a/cache/fuel.gazebosim.org/some one/models/big crate/1"),
        (f"{FUEL}/Big%20Crate/tip/", ".gz/fuel/fuel.gazebosim.org/some one/models/big%20crate/3"),
        (f"{FUEL}/crate", ".ignition/fuel/fuel.ignitionrobotics.org/some one/models/crate/1"),
    ],
)
def test_an_include_is_found_where_gazebo_looks(home, uri, place):
    put_model(home / place, link("box"))

    assert robosim.loads(world(include(uri))).shape.link_names == ("box",)


def test_fuels_cache_tells_owners_and_versions_apart_and_holds_meshes(home):
    models = home / ".gz/fuel/fuel.gazebosim.org/some one/models"
    mesh = shape(f"<mesh><uri>{FUEL}/crate/10/files/tray.stl</uri></mesh>")
    put_model(home / ".gz/fuel/fuel.gazebosim.org/another/models/crate/99", link("foreign"))
    put_model(models / "crate/9", link("old"))
    put_model(models / "crate/10", "<static>1</static>", link("new", inside=mesh))
    write_tray(models / "crate/10/tray.stl")
    (home / "work/yard.sdf").write_text(world(include(f"{FUEL}/crate")))

    assert robosim.loads(world(include(f"{FUEL}/crate/9"))).shape.link_names == ("old",)
    assert robosim.load("yard.sdf").link("new").collision_mesh.extents == pytest.approx((0.4, 0.4, 0.2))
    assert not [finding for finding in robosim.validate("yard.sdf") if finding.code.startswith(("MSH", "POR"))]


def test_a_model_that_wraps_its_namesake_on_fuel_does_not_include_itself(home):
    put_model(home / "work/crate", link("lid"), include(f"{FUEL}/crate"))

    assert ["nothing is fetched" in warning.message for warning in robosim.load("crate").warnings] == [True]


def put_arm(home, extra=""):
    hinge = urdf.joint("wrist", "foot", "hand", "continuous", '<origin xyz="0 0 1"/>')
    (home / "work/arm.urdf").write_text(urdf.robot(urdf.link("hand"), urdf.link("foot"), hinge, extra))


def test_an_included_urdf_hangs_by_its_root_and_its_joints_are_frames(home):
    put_arm(home)
    tool = link("tool", "0 0 0.25 0 0 0", attributes='relative_to="sample::wrist"')
    joints = joint("bolt", "world", "sample", "fixed", ""), joint("weld", "sample::wrist", "tool", "fixed", "")

    cell = robosim.loads(sdf(include("arm.urdf"), tool, *joints))

    assert (cell.joint("bolt").child, cell.joint("weld").parent, cell.nv) == ("sample::foot", "sample::hand", 1)
    assert link_poses(cell, cell.rest_pose)[cell.link("tool").index, 2, 3] == 1.25


@pytest.mark.parametrize(("extra", "nv"), [("", 7), ("<gazebo><static>true</static></gazebo>", 0)])
def test_an_included_urdf_stays_static(home, extra, nv):
    put_arm(home, extra)

    assert robosim.loads(world(include("arm.urdf"))).nv == nv


@pytest.mark.parametrize(
    "part",
    [
        '<plugin name="p" filename="p"><gz::sim::priority>1</gz::sim::priority></plugin>',
        '<frame name="inner::__model__" attached_to="x"/><frame name="f" attached_to="inner::__model__"/>',
        link("y", inside='<visual name="v"/><inertial><mass>2"</mass></inertial>'),
        joint("j", "world", "x", "universal", ""),
    ],
    ids=["gz::", "flattened", "no geometry and a stray quote", "universal joint without axes"],
)
def test_what_libsdformat_takes_loads_and_steps(part):
    sim = robosim.Simulation(robosim.loads(sdf(link("x"), part)))
    sim.step(10)

    assert abs(sim.v).max() < 1
