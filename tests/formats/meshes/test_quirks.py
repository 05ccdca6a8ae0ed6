"""Meshes as other readers take them, and the parts and axes that a description chooses."""

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from PIL import Image

import robosim
from support import sdf_samples as sdf
from support import urdf_samples as urdf

SOURCE = (
    '<source id="{0}"><float_array id="{0}s" count="{1}">{2}</float_array><technique_common>'
    '<accessor source="#{0}s" count="4" stride="{3}">{4}</accessor></technique_common></source>'
)
XYZ, ST = ("".join(f'<param name="{name}" type="float"/>' for name in names) for names in ("XYZ", "ST"))
NODES = '<node id="n" name="body"><instance_geometry url="#g"/></node>'
SCENE = '<scene><instance_visual_scene url="#s"/></scene>'
DAE = f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1"><asset><unit meter="1"/></asset>
<library_geometries><geometry id="g"><mesh>{SOURCE.format("p", 12, "0 0 0 1 0 0 0 2 0 0 0 3", 3, XYZ)}
{SOURCE.format("t", 8, "0 0 1 0 0 1 1 1", 2, ST)}<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="4" material="m"><input semantic="VERTEX" source="#v" offset="0"/>
<input semantic="TEXCOORD" source="#t" offset="0"/><p>0 2 1 0 1 3 0 3 2 1 2 3</p></triangles></mesh></geometry>
</library_geometries><library_visual_scenes><visual_scene id="s">{NODES}</visual_scene></library_visual_scenes>
{SCENE}</COLLADA>"""
LOOKS = """<library_images><image id="i"><init_from>{}</init_from></image></library_images>
<library_effects><effect id="e"><profile_COMMON><newparam sid="f"><surface type="2D"><init_from>i</init_from></surface>
</newparam><newparam sid="u"><sampler2D><source>f</source></sampler2D></newparam><technique sid="c"><phong>
<diffuse><texture texture="u" texcoord="uv"/></diffuse></phong></technique></profile_COMMON></effect></library_effects>
<library_materials><material id="paint"><instance_effect url="#e"/></material></library_materials>
<library_geometries>"""
PAINTED = """<instance_geometry url="#g"><bind_material><technique_common>
<instance_material symbol="m" target="#paint"/></technique_common></bind_material></instance_geometry>"""
SKIN = '<library_controllers><controller id="c"><skin source="#g"/></controller></library_controllers><library_vis'
CORNERS = "v {0} 0 0\nv {1} 0 0\nv {0} 2 0\nv {0} 0 3\n"
BACKWARDS = "f -4 -2 -3\nf -4 -3 -1\nf -4 -1 -2\nf -3 -2 -1 # top\n"
PAIR = f"o body\n{CORNERS.format(0, 1)}{BACKWARDS}o wheel\n{CORNERS.format(5, 7)}{BACKWARDS}"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "robot/meshes").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "robot")
    return tmp_path / "robot"


def mesh_in(file):
    return (
        robosim.loads(urdf.robot(urdf.link("a", urdf.shape(f'<mesh filename="{file}"/>')))).links[0].collisions[0].mesh
    )


@pytest.mark.parametrize(
    "changes",
    [
        {"<node": "<!-- a -- b --><?tool x?><node", "<instance_geo": "<!-- c --><instance_geo"},
        {"0 1 3 ": "0 1 <!-- 9 --> 3 "},
        {"</COLLADA>": "</COLLADA>\0\0\0 2 1</p></COLLADA>"},
        {'name="body"': 'name="Rad & N\xe4be"'},
        {"<instance_geo": '<asset/><instance_camera url="#absent"/><instance_geo'},
        {SCENE: ""},
        {'meter="1"': 'meter="1,0"'},
        {"2005/11": "2008/03", "1.4.1": "1.5.0"},
        {"<library_vis": SKIN, '<instance_geometry url="#g"/>': '<instance_controller url="#c"/>'},
    ],
    ids=["comments", "among numbers", "tail", "Latin-1", "camera", "no scene", "decimal comma", "1.5", "skin"],
)
def test_collada_as_exporters_leave_it(folder, changes):
    text = DAE
    for old, new in changes.items():
        text = text.replace(old, new, 1)
    (folder / "a.dae").write_bytes(text.encode("latin-1"))

    assert mesh_in("a.dae").load().volume == pytest.approx(1)
    assert mesh_in("a.dae").triangles().shape == (4, 3, 3)


@pytest.mark.parametrize(
    ("reference", "place", "is_read"),
    [
        ("../materials/red.png", "materials/red.png", True),
        ("C:\\art\\red.png", "materials/textures/red.png", True),
        ("../../private/red.png", "../private/red.png", False),
        ("../.hidden/red.png", ".hidden/red.png", False),
    ],
)
def test_a_texture_may_lie_anywhere_in_the_robots_folders(folder, reference, place, is_read):
    (folder / place).parent.mkdir(parents=True)
    Image.new("RGB", (4, 4), "red").save(folder / place)
    text = DAE.replace("<library_geometries>", LOOKS.format(reference))
    (folder / "meshes/a.dae").write_text(text.replace('<instance_geometry url="#g"/>', PAINTED))

    assert (mesh_in("meshes/a.dae").load().visual.material.baseColorTexture is not None) == is_read


def test_negative_indices_count_back_from_where_they_stand(folder):
    (folder / "a.obj").write_text(PAIR)

    assert mesh_in("a.obj").load().volume == pytest.approx(1 + 2)
    assert [part[:, 0].max() for part in mesh_in("a.obj").parts()] == [1, 7]


def test_a_concave_polygon_of_an_obj_is_not_overdrawn(folder):
    corners = [(2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0)]
    (folder / "a.obj").write_text("".join(f"v {x} {y} 0\n" for x, y in corners) + "f 1 2 3 4 5 6\n")

    assert mesh_in("a.obj").load().area == pytest.approx(3)


def sdf_with(*meshes, extra=""):
    shapes = (sdf.shape(f"<mesh>{mesh}</mesh>", name=f"s{k}") for k, mesh in enumerate(meshes))
    return robosim.loads(sdf.sdf("<static>1</static>", sdf.link("a", inside="".join(shapes) + extra)))


@pytest.mark.parametrize("file", ["a.obj", "a.dae", "a.glb"])
def test_a_submesh_is_one_part_and_stays_so_when_saved(folder, file):
    wheel = NODES.replace('"n" name="body">', '"w" name="wheel"><translate>5 0 0</translate><scale>2 1 1</scale>')
    (folder / "a.obj").write_text(PAIR)
    (folder / "a.dae").write_text(DAE.replace(NODES, NODES + wheel))
    boxes = {"body": [(0, 0, 0), (1, 2, 3)], "wheel": [(5, 0, 0), (7, 2, 3)]}
    trimesh.Scene({name: trimesh.creation.box(bounds=bounds) for name, bounds in boxes.items()}).export("a.glb")
    part = f"<uri>{file}</uri><scale>1 2 1</scale><submesh><name>{{}}</name><center>{{}}</center></submesh>"
    robot = sdf_with(part.format("wheel", 0), part.format("wheel", 1), part.format("body", 0))
    robosim.save(robot, "saved.urdf")

    for model in (robot, robosim.load("saved.urdf")):
        bounds = [shape.mesh.load().bounds for shape in model.link("a").collisions]
        assert_allclose(bounds, [[(5, 0, 0), (7, 4, 3)], [(-1, -2, -1.5), (1, 2, 1.5)], [(0, 0, 0), (1, 4, 3)]])
    with pytest.raises(robosim.DescriptionError, match="no submesh named 'axle'"):
        sdf_with(part.format("axle", 0)).links[0].collisions[0].mesh.vertices()


def test_gltf_has_y_up_for_drake_alone():
    trimesh.creation.box(bounds=[(0, 0, 0), (1, 2, 3)]).export("a.glb")
    declared = urdf.robot(
        urdf.link("a", urdf.shape('<mesh filename="a.glb"/>')), attributes='xmlns:drake="drake.mit.edu"'
    )
    models = sdf_with("<uri>a.glb</uri>"), sdf_with("<uri>a.glb</uri>", extra="<drake:note/>"), robosim.loads(declared)

    bounds = np.array([model.link("a").collision_mesh.bounds for model in models])

    assert_allclose(bounds, [[(0, 0, 0), (1, 2, 3)], *[[(0, -3, 0), (1, 0, 2)]] * 2])
