"""Rays, cameras and videos."""

import mujoco
import numpy as np
import pytest

import robosim

SHAPES = ['size=".2"', 'type="box" size=".2 .15 .1"', 'type="capsule" size=".1 .15"', 'type="cylinder" size=".15 .1"']
SHAPES += ['type="ellipsoid" size=".1 .2 .25"', 'type="mesh" mesh="tent"']
BODIES = "".join(
    f'<body name="b{k}" pos="{k / 2 - 1.2} 0 .5" euler="{25 * k} 10 30"><joint/><geom {shape} rgba="1 0 0 1"/></body>'
    for k, shape in enumerate(SHAPES)
)
MODES = "fixed", "track", "trackcom", "targetbody", "targetbodycom"
CAMERA = '<camera name="{0}" mode="{0}" target="{1}" pos=".2 -2 1" euler="70 0 0" fovy="50"/>'
CAMERAS = "".join(CAMERA.format(mode, "b2" if "target" in mode else "rig") for mode in MODES)
TEXT = f"""<mujoco><asset><mesh name="tent" vertex="-.2 -.1 0 .2 -.1 0 0 .2 0 0 0 .3"/>
<hfield name="hill" nrow="3" ncol="4" size="1 .5 .2 .1" elevation="0 1 2 1 3 0 1 2 1 1 0 3"/></asset><worldbody>
<geom type="plane" size="2 1 1" pos="0 0 -.2"/><geom type="hfield" hfield="hill"/>
<geom size="9" rgba="0 0 0 0" contype="0" conaffinity="0"/>
{BODIES}<body name="rig"><joint axis="0 0 1"/><joint type="slide"/><geom size=".01" pos=".3 0 2"/>{CAMERAS}
</body></worldbody></mujoco>"""


@pytest.fixture(scope="module")
def both():
    model = mujoco.MjModel.from_xml_string(TEXT)
    data, sim = mujoco.MjData(model), robosim.Simulation(robosim.loads(TEXT))
    sim.q = data.qpos[:] = np.linspace(0.4, 0.1, model.nq)
    mujoco.mj_forward(model, data)
    return sim, model, data


def their_hits(model, data, origins, directions):
    geom, normal, hits = np.zeros(1, np.int32), np.zeros(3), []
    for origin, direction in zip(*np.broadcast_arrays(origins, directions), strict=True):
        distance = mujoco.mj_ray(model, data, origin.copy(), direction.copy(), None, 1, -1, geom, normal)
        hits.append([distance if distance >= 0 else np.inf, *normal])
    return np.array(hits)


def test_rays_from_anywhere_meet_what_mujocos_meet(both):
    rng = np.random.default_rng(0)
    origins, directions = rng.uniform((-1.5, -0.3, 0.25), (1.5, 0.3, 1), (3000, 3)), rng.normal(size=(3000, 3))
    hits = both[0].raycast(origins, directions)
    theirs = their_hits(*both[1:], origins, directions / np.linalg.norm(directions, axis=1, keepdims=True))
    assert hits.distance == pytest.approx(theirs[:, 0], abs=1e-6)
    is_hit = np.isfinite(hits.distance)
    assert np.abs((hits.normal * theirs[:, 1:]).sum(axis=1))[is_hit] == pytest.approx(1, abs=1e-6)
    assert ((hits.normal * directions).sum(axis=1)[is_hit] < 0).all()
    assert set(hits.link[~is_hit]) == {-2} and set(hits.link[is_hit]) >= set(range(-1, 6))


@pytest.mark.parametrize("mode", MODES)
def test_cameras_are_where_mujocos_are(both, mode):
    (sim, model, data), camera = both, both[2].camera(mode)
    x, y = np.meshgrid(np.arange(32) - 15.5, 11.5 - np.arange(24))
    rays = np.c_[x.ravel(), y.ravel(), np.full(x.size, -12 / np.tan(np.radians(25)))]
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    depths = their_hits(model, data, camera.xpos, rays @ camera.xmat.reshape(3, 3).T)[:, 0] * -rays[:, 2]
    image = sim.render(mode, size=(32, 24))
    assert image.depth.ravel() == pytest.approx(depths, abs=1e-5)
    red = image.rgb[(image.link >= 0) & (image.link < 6)]
    assert len(red) and (red[:, 0] > 80).all() and not red[:, 1:].any()


def test_links_are_left_out_and_worlds_have_their_own_rays(both):
    batch = robosim.BatchSimulation(both[0].robot, 3)
    origins = np.array([[[-1.2, 0, 1.0 + world]] for world in range(3)])
    assert batch.raycast(origins, (0, 0, -2)).distance[:, 0] == pytest.approx([0.3, 1.3, 2.3])
    assert batch.raycast(origins[0], (0, 0, -1), exclude=["b0"]).distance == pytest.approx(np.full((3, 1), 1.2))
    assert batch.render(size=(8, 6)).rgb.shape == (3, 6, 8, 3)
    with pytest.raises(ValueError, match="direction must not be zero"):
        batch.raycast(origins, (0, 0, 0))
    with pytest.raises(LookupError, match="track"):
        both[0].render("trakc")


@pytest.mark.parametrize("suffix", [".gif", ".mp4"])
def test_a_video_shows_the_run_in_real_time(tmp_path, suffix):
    imageio = pytest.importorskip("imageio.v2")
    sim = robosim.Simulation(robosim.load("cartpole"))
    sim.q = [0.0, 1.0]
    sim.run(0.4).save(tmp_path / f"run{suffix}", size=(64, 48))
    frames = imageio.mimread(tmp_path / f"run{suffix}")
    assert len(frames) == 11 and frames[0].shape[:2] == (48, 64) and (frames[1] != frames[-1]).any()
    sim.trajectory.save(tmp_path / "run.npz")
    with pytest.raises(ValueError, match="robot"):
        robosim.Trajectory.load(tmp_path / "run.npz").save(tmp_path / f"again{suffix}")


@pytest.mark.parametrize("suffix", [".gif", ".mp4"])
def test_a_full_disk_leaves_the_earlier_video(tmp_path, suffix):
    resource = pytest.importorskip("resource")
    run = robosim.Simulation(robosim.load("cartpole")).run(0.2)
    run.save(video := tmp_path / f"run{suffix}", size=(63, 47))
    whole, limits = video.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(whole) // 2, limits[1]))
    try:
        with pytest.raises(OSError, match=video.name):
            run.save(video, size=(63, 47))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == {video: whole}


def test_environments_render():
    gymnasium = pytest.importorskip("gymnasium")
    options = {"render_mode": "rgb_array", "render_size": (32, 24)}
    single, many = (
        gymnasium.make("robosim.envs:robosim/Cartpole-v0", **options),
        gymnasium.make_vec("robosim/Cartpole-v0", 2, **options),
    )
    single.reset(seed=0), many.reset(seed=0)
    assert single.render().std() > 5 and (many.render()[0] == single.render()).all()


def test_a_scene_without_links_is_stepped_and_seen():
    scene = robosim.loads("""<mujoco><worldbody><geom type="box" size="1 1 .25"/><camera name="above" pos="0 0 3"/>
    <site name="eye" pos="0 0 2" zaxis="0 0 -1"/></worldbody><sensor><rangefinder site="eye"/></sensor></mujoco>""")
    sim, batch = robosim.Simulation(scene, ground=True), robosim.BatchSimulation(scene, 2, ground=True)
    origins = [(0, 0, 2), (5, 0, 2)]

    assert sim.raycast(origins, (0, 0, -1)).distance == pytest.approx([1.75, 2])
    assert batch.raycast(origins, (0, 0, -1)).distance == pytest.approx(np.array([[1.75, 2]] * 2))
    # As in MuJoCo, a rangefinder does not see the body that it is on.
    assert sim.run(0.004, record=["sensordata"]).sensordata.tolist() == [[-1]] * 3
    assert batch.sensordata.tolist() == [[-1]] * 2
    assert sim.render("above", (5, 5)).depth[2, 2] == pytest.approx(2.75)
    assert not sim.dynamics.collides(sim.q) and not sim.contacts()


def test_upright_rays_meet_a_terrain_where_its_triangles_are():
    rng = np.random.default_rng(0)
    sim = robosim.Simulation(robosim.objects.terrain(rng.uniform(0, 0.2, (7, 11)), (3, 2)))
    origins = np.c_[rng.uniform(-1.7, 1.7, (300, 2)), np.ones(300)]
    upright, leaning = sim.raycast(origins, (0, 0, -1)), sim.raycast(origins, (1e-9, 0, -1))
    assert 100 < np.isfinite(upright.distance).sum() < 300
    np.testing.assert_allclose(upright.distance, leaning.distance, atol=1e-8)
    np.testing.assert_allclose(upright.normal, leaning.normal, atol=1e-8)
