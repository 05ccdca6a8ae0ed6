"""What the page behind `robosim view` does, with its server but no browser."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import robosim
from robosim.rendering.drawing import Drawing
from robosim.rendering.lines import force_arrows
from robosim.view import posing
from robosim.view.dragging import PULL_PERIOD, Pull
from support.faults import write_cube

pytest.importorskip("viser", reason="the live viewer needs viser")
from robosim.view.live.inspector import Inspector
from robosim.view.live.server import start_server, stop_server
from robosim_cli.app import main

BALL = '<body name="ball" pos="0 0 1"><freejoint/><geom size=".1" mass="1"/></body>'
LAMP = '<robot name="r"><link name="a"><visual><geometry><mesh filename="lamp.obj"/></geometry></visual></link></robot>'
XACRO = '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">{}</robot>'


def mjcf(bodies, rest=""):
    return f"<mujoco>{rest}<worldbody>{bodies}</worldbody></mujoco>"


@pytest.fixture(scope="module")
def server():
    yield (server := start_server("127.0.0.1", 0))
    stop_server(server)


@pytest.fixture
def view(server, monkeypatch, tmp_path):
    """Return what runs the command up to the point at which it would serve, and gives its page."""
    monkeypatch.chdir(tmp_path)
    pages = []
    monkeypatch.setattr(Inspector, "run", lambda page, stop: pages.append(page))
    monkeypatch.setattr("robosim.view.live.server.start_server", lambda *_: server)
    monkeypatch.setattr("robosim.view.live.server.stop_server", lambda _: None)

    def command(*words, status=0):
        monkeypatch.setattr("sys.argv", ["robosim", "view", *words, "--no-browser"])
        with pytest.raises(SystemExit) as ended:
            main()
        assert ended.value.code == status
        return pages and pages[-1]

    return command


def played(page, seconds):
    for _ in range(round(seconds / 0.05)):
        page._mode._advance(0.05)
    return page._mode._sim


def test_a_replay_keeps_time_however_long_a_frame_takes_to_draw(view, monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr("robosim.view.live.modes.time", SimpleNamespace(monotonic=lambda: clock.now))
    robosim.Simulation(robosim.load("four_bar")).run(4.0, every=50).save("run.npz")
    mode = view("four_bar", "--replay", "run.npz")._mode
    monkeypatch.setattr(mode._scene, "show", lambda *_: setattr(clock, "now", clock.now + 0.2))
    mode._set_playing(True)
    start = clock.now
    while mode.is_playing:
        clock.now += 0.025
        mode.tick()
    assert clock.now - start == pytest.approx(4.0, abs=0.5)


@pytest.mark.parametrize(
    ("files", "mended"),
    [
        (
            {"r.xacro": XACRO.format('<xacro:include filename="p.xacro"/>'), "p.xacro": XACRO.format("${oops}")},
            {"p.xacro": XACRO.format('<link name="a"/>')},
        ),
        (
            {"r.xacro": XACRO.format('<xacro:include filename="parts/p.xacro"/>')},
            {"parts/p.xacro": XACRO.format('<link name="a"/>')},
        ),
        ({"r.xml": '<mujoco><include file="p.xml"/></mujoco>'}, {"P.xml": mjcf(BALL)}),
        (
            {"r.xml": mjcf('<body><joint/><geom type="mesh" mesh="m"/></body>', '<asset><mesh file="m.obj"/></asset>')},
            {"m.obj": None},
        ),
        (
            {"r.sdf": '<sdf version="1.9"><world name="w"><include><uri>model://p</uri></include></world></sdf>'},
            {"p/model.sdf": '<sdf version="1.9"><model name="p"><link name="a"/></model></sdf>'},
        ),
    ],
)
def test_a_file_that_is_mended_or_supplied_is_noticed(view, tmp_path, files, mended):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text) if text else write_cube(tmp_path / name, 0.1)

    write(files)
    page = view(next(iter(files)))
    assert "does not load" in page._panel.notice.content
    write(mended)
    page._watch(), page._watch()
    assert page._panel.notice.content == "" and page._loads == 1


def test_a_saved_texture_is_shown_and_a_textured_mesh_fades(view, tmp_path):
    (tmp_path / "r.urdf").write_text(LAMP)
    corners = "v 0 0 0\nv 1 0 0\nv 0 1 1\nvt 0 0\nvt 1 0\nvt 0 1\n"
    (tmp_path / "lamp.obj").write_text(f"mtllib lamp.mtl\n{corners}usemtl m\nf 1/1 2/2 3/3\n")
    (tmp_path / "lamp.mtl").write_text("newmtl m\nmap_Kd paint.png\n")
    Image.new("RGB", (4, 4), "red").save("paint.png")
    page = view("r.urdf")
    red = page._drawing.parts.visuals[0].piece.png
    page._switches["Frames"] = True
    Image.new("RGB", (8, 8), "blue").save("paint.png")
    page._watch()
    assert page._drawing.parts.visuals[0].piece.png not in (red, None)
    scene = page._mode._scene
    assert [
        (node.visible, getattr(node, "opacity", 1)) for node in scene._layers["Visual shapes"] + scene._stand_ins
    ] == [
        (False, 1),
        (True, 0.3),
    ]


def test_the_options_of_step_act_as_they_do_there(view, tmp_path):
    (tmp_path / "ball.xml").write_text(mjcf(BALL))
    sim = played(view("ball.xml", "--no-ground", "--gravity", "0,0,-2", "--dt", "0.01", "--integrator", "rk4"), 1.0)
    assert sim.dt == 0.01 and sim.q[2] == pytest.approx(1 - sim.time**2)

    sim = played(view("arm", "--set", "elbow=0.4", "--target", "gripper=0.02"), 0.5)
    assert [sim.joint(name).position for name in ("elbow", "gripper")] == pytest.approx([0.4, 0.02], abs=2e-3)

    (tmp_path / "push.py").write_text("def push(sim):\n    sim.tau[0] += 1\n    assert sim.time < 0.45\n")
    page = view("ball.xml", "--controller", "push.py:push", "--control-rate", "10")
    assert played(page, 0.35).tau[0] == 4
    played(page, 0.25)
    assert "push.py:3" in page._mode._status.content


@pytest.mark.parametrize("words", ["--dt 0", "--set elbo=1", "--keyframe none", "--ctrl a=1", "--control-rate 5"])
def test_a_wrong_option_is_refused_at_once(view, words):
    assert not view("arm", *words.split(), status=2)


def test_a_hull_that_closes_a_bin_is_drawn_unless_the_bin_is_concave(view, tmp_path, request):
    bin_file = request.config.rootpath / "docs" / "examples" / "bin.obj"
    (tmp_path / "bin.obj").write_bytes(bin_file.read_bytes())
    (tmp_path / "r.xml").write_text(
        mjcf(f'<geom type="mesh" mesh="bin"/>{BALL}', '<asset><mesh file="bin.obj"/></asset>')
    )
    assert view("r.xml")._mode._scene._layers["Hulls over concavities"][0].visible
    assert "Hulls over concavities" not in view("r.xml", "--concave")._mode._scene._layers


def test_a_margin_is_drawn_with_its_shape():
    (part,) = Drawing(robosim.loads(mjcf(BALL.replace('mass="1"', 'margin=".05"')))).parts.collisions
    assert part.piece.vertices.max() == pytest.approx(0.15)


def test_a_heavy_table_does_not_shrink_the_arrows():
    table = '<body name="table" pos="0 0 .8"><geom type="box" size=".5 .5 .1" mass="5000"/></body>'
    sim = robosim.Simulation(robosim.loads(mjcf(table + BALL)))
    sim.step(50)
    ((start, end),) = force_arrows(drawing := Drawing(sim.robot), sim.contacts())
    assert math.dist(start, end) == pytest.approx(drawing.radius, rel=1e-3)


def test_a_linkage_that_has_spun_is_not_wound_back(monkeypatch):
    robot = robosim.load("four_bar")
    start, crank = robosim.assemble(robot, {"crank": 1.0}), robot.joint("crank")
    poser, asked = posing.Poser(robot, start.copy()), []
    poser.q[crank.q_index] += 80 * math.pi
    assemble = poser._assemble
    monkeypatch.setattr(poser, "_assemble", lambda values: asked.append(values["crank"][0]) or assemble(values))
    assert poser.turn(next(knob for knob in posing.knobs_of(robot, 1.0) if knob.joint is crank), 0.0)
    assert max(asked) < 1.0 and poser.q == pytest.approx(robosim.assemble(robot, {"crank": 0.0}), abs=1e-6)


def test_the_grid_lies_under_a_shaded_terrain_and_the_first_view_takes_in_the_scenery():
    valley = '<asset><hfield name="h" nrow="2" ncol="3" size="2 2 .5 .1" elevation="1 0 1 1 0 1"/></asset>'
    drawing = Drawing(robosim.loads(mjcf(f'<geom type="hfield" hfield="h" pos="0 0 -.5"/>{BALL}', valley)))
    (terrain,) = (part.piece for part in drawing.on_pages if part.link < 0)
    assert drawing.floor <= -0.5 and np.corrcoef(terrain.vertices[:, 2], terrain.colors[:, 0])[0, 1] > 0.99

    shelf, hall = '<geom type="box" size=".1 .1 .5" pos="1 0 1"/>', '<geom type="box" size="50 50 .1" pos="0 0 -.1"/>'
    center, radius = Drawing(robosim.loads(mjcf(shelf + hall + BALL))).overview
    assert max(math.dist(center, (1.1, 0.1, 1.5)), math.dist(center, (-0.1, 0, 1))) <= radius < 2


@pytest.mark.parametrize("dragged", [0, 1])
def test_a_jerk_of_the_mouse_hurls_nothing_away(dragged):
    hand = '<body mocap="true" pos="-.2 0 .1"><geom type="box" size=".09 .3 .09"/></body>'
    crate = '<body pos="0 0 .1"><freejoint/><geom type="box" size=".1 .1 .1" friction=".5"/></body>'
    sim, speeds = robosim.Simulation(robosim.loads(mjcf(hand + crate)), ground=True), []
    for step in range(100):
        Pull(dragged, np.zeros(3), np.array([min(0.09 * step, 1.0) - 0.2, 0, 0.1])).apply(sim, PULL_PERIOD)
        sim.step(round(PULL_PERIOD / sim.dt))
        speeds.append(sim.v[0])
    assert max(speeds) < 2 and 0.6 < sim.q[0] < 1.5


def test_labels_start_inside_the_first_view_and_run_to_the_right(view, tmp_path, server):
    inertial = '<inertial pos="0 0 0" mass="1" diaginertia="1 1 3"/><freejoint/>'
    (tmp_path / "r.xml").write_text(mjcf(BALL.replace("ball", "ball" * 30).replace("<freejoint/>", inertial)))
    page = view("r.xml")
    label = server.scene.get_handle_by_name(f"{page._mode._scene._stage.name}/findings/0")
    center, radius = page._drawing.overview
    assert label.anchor.endswith("left") and len(label.text) < 50
    assert math.dist(label.position[:2], center[:2]) < 0.6 * radius
