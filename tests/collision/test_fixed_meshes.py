"""A fixed mesh collides by its triangles, and a closed one is solid."""

import mujoco
import numpy as np
import pytest
import trimesh

import robosim
from robosim import objects
from robosim.geometry.intersection import overlap, solids_of
from robosim.spatial import pose_from_rpy
from support import sdf_samples as sdf
from support import urdf_samples as urdf
from support.meshes import write_tray

ON_FLOOR, ON_HULL = 0.03, 0.22
MESH = '<mesh filename="tray.stl"/>'
MJCF_TRAY = '<asset><mesh file="tray.stl"/></asset><worldbody><geom type="mesh" mesh="tray"/></worldbody>'
SDF_MESH = "<mesh {}><uri>tray.stl</uri></mesh>"


def with_ball(scene, place=(0.05, 0, 0.3)):
    return scene.attach(objects.sphere(0.02, mass=0.1), None, place)


def rest_height(scene):
    sim = robosim.Simulation(scene)
    sim.step(500)
    return sim.body("sphere").pose[2, 3]


def sdf_tray(how="<static>true</static>", mark="", inside=""):
    return sdf.sdf(how, sdf.link("tray", inside=inside + sdf.shape(SDF_MESH.format(mark))))


@pytest.fixture(autouse=True)
def tray(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_tray(tmp_path / "tray.stl")


@pytest.mark.parametrize(
    ("text", "height"),
    [
        (urdf.robot(urdf.link("tray", urdf.shape(MESH))), ON_FLOOR),
        (urdf.robot(urdf.link("tray", urdf.shape(MESH).replace("<collision", '<collision concave="no"'))), ON_HULL),
        (urdf.robot(urdf.link("tray", urdf.shape(MESH.replace("/>", "><drake:declare_convex/></mesh>")))), ON_HULL),
        (sdf_tray(), ON_FLOOR),
        (sdf_tray("", inside="<kinematic>true</kinematic>"), ON_FLOOR),
        (sdf_tray(mark='optimization="convex_hull"'), ON_HULL),
        (f"<mujoco>{MJCF_TRAY}</mujoco>", ON_HULL),
    ],
    ids=["URDF", "PyBullet's hull", "Drake's hull", "static", "kinematic", "SDFormat's hull", "MJCF"],
)
def test_a_ball_lands_on_what_the_file_means(text, height):
    assert rest_height(with_ball(robosim.loads(text))) == pytest.approx(height, abs=1e-3)


def test_a_hull_can_be_asked_for(tray):
    assert rest_height(with_ball(objects.mesh(tray).with_concave_shapes(concave=False))) == pytest.approx(
        ON_HULL, abs=1e-3
    )


@pytest.mark.parametrize("suffix", ["urdf", "sdf", "xml"])
def test_a_saved_scene_keeps_its_hollow_and_its_contacts(tray, suffix):
    boards = [(-0.2, -0.2, 0), (0.2, 0.2, 0.01)], *([(x, -0.19, 0.005), (x + 0.01, 0.19, 0.2)] for x in (-0.19, 0.18))
    trimesh.util.concatenate([trimesh.creation.box(bounds=bounds) for bounds in boards]).export(tray)
    robosim.save(with_ball(objects.mesh(tray)), f"scene.{suffix}")

    assert rest_height(robosim.load(f"scene.{suffix}")) == pytest.approx(ON_FLOOR, abs=5e-3)
    if suffix == "xml":
        data = mujoco.MjData(model := mujoco.MjModel.from_xml_path("scene.xml"))
        mujoco.mj_step(model, data, 500)
        assert data.qpos[2] == pytest.approx(ON_FLOOR, abs=5e-3)


@pytest.fixture
def steps():
    """Two closed blocks in one mesh, whose tops are at z = 0.2 and 0.6."""
    corners = [(-0.5, -0.5, -0.4), (0.5, 0.5, 0.2)], [(0.6, -0.5, -0.4), (1, 0.5, 0.6)]
    trimesh.util.concatenate([trimesh.creation.box(bounds=bounds) for bounds in corners]).export("steps.stl")
    return objects.mesh("steps.stl", name="steps")


@pytest.mark.parametrize(("z", "distance"), [(0.1, -0.12), (0.3, 0.08), (1.0, np.hypot(0.6, 0.4) - 0.02)])
def test_distances_inside_the_solid_in_its_hollow_and_beyond_its_hull(steps, z, distance):
    scene = with_ball(steps, (0, 0, z))
    dynamics = robosim.Dynamics(scene)

    assert dynamics.distance(scene.rest_pose, "sphere", "steps") == pytest.approx(distance, abs=1e-6)
    assert dynamics.collides(scene.rest_pose) == (distance < 0)


def test_what_starts_inside_comes_out_by_the_shortest_way(steps):
    assert rest_height(with_ball(steps, (0, 0, 0.1))) == pytest.approx(0.22, abs=1e-3)


def test_a_shell_that_faces_inwards_is_a_room():
    room = trimesh.creation.box(bounds=[(-1, -1, 0), (1, 1, 2)])
    room.invert()
    room.export("room.stl")

    assert rest_height(with_ball(objects.mesh("room.stl"))) == pytest.approx(0.02, abs=1e-3)


@pytest.mark.parametrize("thing", [objects.box((0.3, 0.1, 0.05), mass=1.0), objects.capsule(0.03, 0.2, mass=1.0)])
def test_the_quick_query_the_exact_one_and_plain_numpy_agree(steps, thing):
    scene, rng, seen = steps.attach(thing, None), np.random.default_rng(0), set()
    dynamics, link = robosim.Dynamics(scene), scene.links[-1]
    (mesh,) = solids_of(steps.links[0].collisions[0], np.eye(4), is_fixed=True)
    for _ in range(60):
        pose = pose_from_rpy(rng.uniform((-0.7, -0.7, -0.2), (1.2, 0.7, 0.8)), rng.uniform(-3, 3, 3))
        q = np.r_[pose[:3, 3], trimesh.transformations.quaternion_from_matrix(pose)]
        seen.add(is_hit := dynamics.distance(q, link.name, "steps") < 0)

        assert dynamics.collides(q) == is_hit == overlap(mesh, *solids_of(link.collisions[0], pose, False), 0.0)
    assert seen == {False, True}
