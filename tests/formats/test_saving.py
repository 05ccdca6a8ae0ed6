"""The files that `save` leaves: meshes, textures and the description itself."""

import shutil
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

import mujoco
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from PIL import Image

import robosim
from robosim.geometry.pieces import pieces_of
from support.drawn_robots import example_file

WEDGE = trimesh.convex.convex_hull([(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3), (1, 1, 1)])


def robot_with(folder, *files, scale="1 1 1"):
    shapes = "".join(
        f'<{tag}><geometry><mesh filename="{file}" scale="{scale}"/></geometry></{tag}>'
        for file in files
        for tag in ("visual", "collision")
    )
    (folder / "in.urdf").write_text(f'<robot name="r"><link name="a">{shapes}</link></robot>')
    return robosim.load(folder / "in.urdf")


def moved_away(robot, tmp_path, name):
    """Save, delete the source and move the result: it must stand on its own."""
    (tmp_path / "out").mkdir()
    robosim.save(robot, tmp_path / "out" / name)
    shutil.rmtree(tmp_path / "in")
    return (tmp_path / "out").rename(tmp_path / "élse where") / name


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.mark.parametrize("name", ["robot.urdf", "robot.xml"])
@pytest.mark.parametrize(
    ("file", "kind"), [("w.STL", "stl"), ("w.stl", "stl_ascii"), ("w.obj", "obj"), ("w.dae", "dae"), ("w.glb", "glb")]
)
def test_meshes_keep_their_scale_and_mirror(tmp_path, source, name, file, kind):
    WEDGE.export(source / file, file_type=kind)
    path = moved_away(robot_with(source, file, scale="0.1 -0.2 0.3"), tmp_path, name)
    link = robosim.load(path).link("a")

    for mesh in (link.visual_mesh, link.collision_mesh):
        assert_allclose(mesh.bounds, [(0, -0.4, 0), (0.1, 0, 0.9)], atol=1e-7)
        assert mesh.volume == pytest.approx(WEDGE.volume * 0.006)
    if name.endswith("xml"):
        assert mujoco.MjModel.from_xml_path(str(path)).ngeom == 2


@pytest.mark.parametrize("name", ["robot.urdf", "robot.xml"])
def test_a_texture_comes_along(tmp_path, source, name):
    (source / "pictures").mkdir()
    Image.new("RGB", (4, 4), (200, 10, 30)).save(source / "pictures" / "red paint.png")
    (source / "w.mtl").write_text("newmtl paint\nmap_Kd pictures/red paint.png\n")
    (source / "w.obj").write_text(
        "mtllib w.mtl\nusemtl paint\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nvt 0 0\nvt 1 0\nvt 0 1\nvt 1 1\n"
        "f 1/1 3/3 2/2\nf 1/1 2/2 4/4\nf 1/1 4/4 3/3\nf 2/2 3/3 4/4\n"
    )
    path = moved_away(robot_with(source, "w.obj"), tmp_path, name)

    if name.endswith("xml"):
        assert mujoco.MjModel.from_xml_path(str(path)).tex_data[:3].tolist() == [200, 10, 30]
    else:
        assert robosim.load(path).link("a").visual_mesh.visual.material.image.getpixel((0, 0))[:3] == (200, 10, 30)


def test_the_colours_inside_a_collada_mesh_reach_mujoco(tmp_path):
    robot = robosim.load(example_file("ur5_robot.urdf"))
    robosim.save(robot, tmp_path / "ur5.xml")
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "ur5.xml"))
    seen = (model.geom_bodyid == model.body("shoulder_link").id) & (model.geom_group == 2)
    colors = [piece.rgba for piece in pieces_of(robot.link("shoulder_link").visuals[0])]

    assert len(colors) > 1
    assert_allclose(model.geom_rgba[seen], colors, atol=1e-6)


def test_meshes_of_one_name_stay_apart_and_no_other_file_is_overwritten(tmp_path, source):
    for folder, size in (("small", 1), ("large", 2)):
        (source / folder).mkdir()
        trimesh.creation.box((size,) * 3).export(source / folder / "part.stl")
    (tmp_path / "robot_meshes").mkdir()
    (tmp_path / "robot_meshes" / "part.stl").write_text("someone else's")
    robosim.save(robot_with(source, "small/part.stl", "large/part.stl"), tmp_path / "robot.urdf")
    files = sorted(tmp_path.glob("robot_meshes/*"))
    robosim.save(robosim.load(tmp_path / "robot.urdf"), tmp_path / "robot.urdf")

    assert [np.ptp(s.mesh.vertices()) for s in robosim.load(tmp_path / "robot.urdf").link("a").visuals] == [1, 2]
    assert (tmp_path / "robot_meshes" / "part.stl").read_text() == "someone else's"
    assert sorted(tmp_path.glob("robot_meshes/*")) == files


def test_a_missing_mesh_keeps_its_path_in_urdf(tmp_path, source):
    (finding,) = robosim.save(robot_with(source, "package://vendor/gone.stl"), tmp_path / "robot.urdf")

    assert "package://vendor/gone.stl" in finding.message
    assert robosim.load(tmp_path / "robot.urdf").link("a").visuals[0].mesh.reference == "package://vendor/gone.stl"


def test_a_failed_save_leaves_the_old_file(tmp_path):
    arm, path = robosim.load("arm"), tmp_path / "robot.urdf"
    path.write_text("old")

    with pytest.raises(robosim.RobosimError, match="XML cannot hold"):
        robosim.save(arm.attach(arm, None, prefix="\x00"), path)
    with pytest.raises(robosim.RobosimError, match=r"\.urdf, or \.xml"):
        robosim.save(arm, tmp_path / "robot.usd")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("suffix", [".urdf", ".xml"])
@pytest.mark.parametrize("name", ["${1+1}", "$(arg side)", "$${x}", "$(find pkg)", "&#36;{x}", "<xacro:if>", "a$"])
def test_names_stay_text_when_the_file_is_read_again(tmp_path, suffix, name):
    text = '<mujoco model={0}><worldbody><body name={0}><joint name={0}/><geom size="1"/></body></worldbody></mujoco>'
    robosim.save(robosim.loads(text.format(quoteattr(name))), path := tmp_path / f"robot{suffix}")
    again = robosim.load(path)

    assert again.name == again.links[-1].name == again.joints[-1].name == name
    assert name in [element.get("name") for element in ElementTree.parse(path).iter("joint")]


def test_a_name_that_would_come_back_trimmed_is_reported(tmp_path):
    robot = robosim.loads('<mujoco><worldbody><body name=" a"><geom size="1"/></body></worldbody></mujoco>')

    assert any("spaces around a name" in finding.message for finding in robosim.save(robot, tmp_path / "a.urdf"))
