"""Meshes are found with no ROS, read only when needed, and come out in metres."""

import pickle
import re

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose

import robosim
from support.urdf_samples import pendulum, shape

BOUNDS = np.array([(0.0, 1.0, 2.0), (1.0, 3.0, 5.0)])


def put_block(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    trimesh.creation.box(bounds=BOUNDS).export(path, path.suffix[1:].lower())
    return path


def put_manifest(folder, name):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "package.xml").write_text(f"<package><name> {name} </name></package>")


def bob_with(reference, folder, scale="1 1 1", extra="", **options):
    folder.mkdir(parents=True, exist_ok=True)
    text = pendulum(bob=shape(f'<mesh filename="{reference}" scale="{scale}"/>'), extra=extra)
    (folder / "robot.urdf").write_text(text, encoding="utf-8")
    return robosim.load(folder / "robot.urdf", **options).link("bob")


@pytest.mark.parametrize("suffix", ["stl", "STL", "obj", "dae", "DAE", "glb", "ply"])
def test_formats_scale_and_mirror(tmp_path, suffix):
    put_block(tmp_path / f"block.{suffix}")

    bob = bob_with(f"block.{suffix}", tmp_path, scale="2 -1 1")

    assert_allclose(bob.collision_mesh.bounds, [(0, -3, 2), (2, -1, 5)])
    assert bob.collision_mesh.volume == pytest.approx(12)
    assert_allclose(bob.collisions[0].mesh.vertices().max(axis=0), (2, -1, 5))


@pytest.mark.parametrize(
    ("suffix", "kind", "change"),
    [
        ("stl", "stl", lambda data: b"solid" + data[5:] + b"\0\0"),
        ("stl", "stl_ascii", lambda data: data.replace(b"solid", b"solid pi\xe8ce").replace(b"\n", b"\r\n")),
        ("stl", "stl_ascii", lambda data: b"\xef\xbb\xbf" + data.upper()),
        ("obj", "obj", lambda data: b"# pi\xe8ce\rmtllib absent.mtl\r" + data.replace(b"\n", b"\r")),
        ("dae", "dae", lambda data: b'\xef\xbb\xbf\n<?xml version="1.0"?>' + data),
    ],
    ids=["padded binary", "Latin-1", "capitals", "old Mac", "late declaration"],
)
def test_meshes_as_exporters_save_them(tmp_path, suffix, kind, change):
    data = trimesh.creation.box(bounds=BOUNDS).export(file_type=kind)
    (tmp_path / f"block.{suffix}").write_bytes(change(data if isinstance(data, bytes) else data.encode()))

    assert_allclose(bob_with(f"block.{suffix}", tmp_path).collision_mesh.bounds, BOUNDS)


def test_collada_units_are_applied(tmp_path):
    path = put_block(tmp_path / "block.dae")
    path.write_text(path.read_text().replace("<up_axis>", '<unit name="inch" meter="0.0254"/><up_axis>'))

    assert_allclose(bob_with("block.dae", tmp_path).collision_mesh.bounds, BOUNDS * 0.0254)


def test_a_collada_part_with_a_broken_material_is_kept(tmp_path):
    path = put_block(tmp_path / "block.dae")
    path.write_text(re.sub('target="#[^"]*"', 'target="#nothing"', path.read_text()))

    assert_allclose(bob_with("block.dae", tmp_path).collision_mesh.bounds, BOUNDS)


@pytest.mark.parametrize(
    ("reference", "place"),
    [
        ("../meshes/block.stl", "arm/meshes/block.stl"),
        ("..\\meshes\\block.stl", "arm/meshes/block.stl"),
        ("file://parts/block.stl", "arm/urdf/parts/block.stl"),
        ("file://{root}/far/block.stl", "far/block.stl"),
        ("file:///C:/Users/someone/arm/meshes/block.stl", "arm/meshes/block.stl"),
        ("package://arm/meshes/block.stl", "arm/meshes/block.stl"),
        ("package://parts/meshes/block.stl", "parts/meshes/block.stl"),
        ("package://renamed/meshes/block.stl", "arm/meshes/block.stl"),
        ("model://arm/meshes/block.stl", "arm/meshes/block.stl"),
        ("file://$(find arm)/meshes/block.stl", "arm/meshes/block.stl"),
        ("package://arm/Meshes/BLOCK.stl", "arm/meshes/Block.STL"),
        ("my%20parts/pi\u00e8ce.stl", "arm/urdf/my parts/pie\u0300ce.stl"),
    ],
)
def test_references_resolve(tmp_path, reference, place):
    path = put_block(tmp_path / place)

    found = bob_with(reference.format(root=tmp_path), tmp_path / "arm/urdf").collisions[0].mesh.locate()

    assert found.samefile(path)


def test_the_option_beats_package_xml_which_beats_the_environment_which_beats_a_search(tmp_path, monkeypatch):
    places = ("chosen", "work/checkout", "sources/deep/down", "install/share/parts", "parts")
    blocks = [put_block(tmp_path / place / "meshes/block.stl") for place in places]
    for place, name in (("work/arm", "arm"), ("work/checkout", "parts"), ("sources/deep/down", "parts")):
        put_manifest(tmp_path / place, name)
    monkeypatch.setenv("ROS_PACKAGE_PATH", str(tmp_path / "sources"))
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "install"))

    for block in blocks:
        packages = {"parts": tmp_path / "chosen"} if block is blocks[0] else None
        bob = bob_with("package://parts/meshes/block.stl", tmp_path / "work/arm/urdf", packages=packages)
        assert bob.collisions[0].mesh.locate() == block
        block.unlink()


@pytest.mark.parametrize(
    ("reference", "other"),
    [
        ("package://small_description/meshes/small/collision/block.stl", "meshes/block.stl"),
        ("package://small_description/meshes/block.stl", "meshes/block.stl"),
        ("package://small_description/meshes/arm/block.stl", "arm/block.stl"),
        ("package://meshes/block.stl", "meshes/block.stl"),
        ("meshes/block.stl", "meshes/block.stl"),
        ("block.stl", "block.stl"),
        ("meshes/collision/block.stl", "small/meshes/block.stl"),
        ("meshes/gripper/block.stl", "small/meshes/block.stl"),
    ],
)
def test_a_missing_mesh_is_not_replaced_by_a_namesake(tmp_path, reference, other):
    put_block(tmp_path / other)

    with pytest.raises(robosim.DescriptionError, match="MSH001"):
        _ = bob_with(reference, tmp_path / "small").collision_mesh


@pytest.mark.parametrize("is_installed", [False, True])
@pytest.mark.parametrize("reference", ["package://gripper/meshes/block.stl", "file://{root}/gripper/meshes/block.stl"])
def test_another_packages_mesh_is_not_taken_from_this_one(tmp_path, reference, is_installed):
    put_block(tmp_path / "arm/meshes/block.stl")
    for name in ("arm", "gripper")[: 1 + (is_installed or "{" in reference)]:
        put_manifest(tmp_path / name, name)

    with pytest.raises(robosim.DescriptionError, match="MSH001"):
        _ = bob_with(reference.format(root=tmp_path), tmp_path / "arm/urdf").collision_mesh


def test_no_guess_gives_two_paths_the_same_file(tmp_path):
    put_block(tmp_path / "meshes/block.stl")
    own, foreign = (shape(f'<mesh filename="{start}meshes/block.stl"/>') for start in ("", "package://gripper/"))
    (tmp_path / "robot.urdf").write_text(pendulum(bob=own + foreign))

    for robot in (loaded := robosim.load(tmp_path / "robot.urdf"), pickle.loads(pickle.dumps(loaded))):
        found, missing = (part.mesh for part in robot.link("bob").collisions)
        assert found.locate() == tmp_path / "meshes/block.stl"
        with pytest.raises(robosim.DescriptionError, match="another path in the description may mean it"):
            missing.locate()


@pytest.mark.parametrize(
    "text",
    [
        '<mujoco><compiler meshdir="assets"/><asset><mesh name="m" file="block.stl"/></asset>'
        '<worldbody><geom type="mesh" mesh="m"/></worldbody></mujoco>',
        '<sdf version="1.9"><model name="m"><link name="a"><collision name="c"><geometry><mesh>'
        "<uri>model://small/assets/block.stl</uri></mesh></geometry></collision></link></model></sdf>",
    ],
    ids=["MJCF", "SDFormat"],
)
def test_nor_is_a_namesake_taken_in_the_other_formats(tmp_path, text):
    put_block(tmp_path / "assets/block.stl")
    (tmp_path / "small").mkdir()
    (tmp_path / "small/robot.xml").write_text(text)

    assert "MSH001" in [finding.code for finding in robosim.validate(tmp_path / "small/robot.xml")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("far.obj", "v 0 0 0\nv 1e308 0 0\nv 0 1 0\nf 1 2 3\n"),
        (
            "index.ply",
            "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n"
            "element face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 77\n",
        ),
    ],
    ids=["vertex", "face"],
)
def test_a_mesh_with_absurd_numbers_is_a_finding(tmp_path, name, text):
    (tmp_path / name).write_text(text)

    with pytest.raises(robosim.DescriptionError, match="MSH002"):
        _ = bob_with(name, tmp_path).collision_mesh


def test_mujocos_meshdir_is_searched(tmp_path):
    path = put_block(tmp_path / "cad/out/block.stl")

    bob = bob_with("block.stl", tmp_path, extra='<mujoco><compiler meshdir="cad/out"/></mujoco>')

    assert bob.collisions[0].mesh.locate() == path


def test_a_missing_mesh_does_not_stop_the_load_and_says_where_we_looked(tmp_path):
    bob = bob_with("package://parts/block.stl", tmp_path)

    with pytest.raises(robosim.DescriptionError, match="--package parts=DIR") as caught:
        _ = bob.collision_mesh

    (finding,) = caught.value.findings
    assert (finding.code, finding.element, finding.line) == ("MSH001", "bob", 3)
    assert str(tmp_path / "parts/block.stl") in finding.hint and str(tmp_path.parent / "parts") not in finding.hint


@pytest.mark.parametrize("suffix", ["stl", "obj", "dae", "glb", "msh", "step"])
@pytest.mark.parametrize("data", [b"", b"\x01\xff<a" * 50, b"version https://git-lfs.github.com/spec/v1"])
def test_a_damaged_mesh_is_a_finding(tmp_path, suffix, data):
    (tmp_path / f"block.{suffix}").write_bytes(data)

    with pytest.raises(robosim.DescriptionError, match="MSH002"):
        _ = bob_with(f"block.{suffix}", tmp_path).collision_mesh


def test_a_mesh_is_found_after_pickling_and_a_change_of_folder(tmp_path, monkeypatch):
    put_block(tmp_path / "block.stl")
    monkeypatch.chdir(tmp_path)
    robot = robosim.loads(pendulum(bob=shape('<mesh filename="block.stl"/>')))
    monkeypatch.chdir(tmp_path.parent)

    assert_allclose(pickle.loads(pickle.dumps(robot)).link("bob").collision_mesh.bounds, BOUNDS)


def test_an_obj_with_only_vertices_is_their_hull(tmp_path):
    corners = [*trimesh.bounds.corners(BOUNDS), BOUNDS.mean(axis=0)]
    (tmp_path / "cloud.obj").write_text("".join(f"v {x} {y} {z}\n" for x, y, z in corners))
    (tmp_path / "robot.urdf").write_text(pendulum(bob=shape('<mesh filename="cloud.obj"/>')))

    assert robosim.load(tmp_path / "robot.urdf").link("bob").collision_mesh.volume == pytest.approx(6)
