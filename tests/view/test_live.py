"""`robosim view` and `Viewer` in a real browser."""

import math
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

import robosim
from robosim.trajectory.trajectory import names_of
from support.faults import write_cube
from support.signal_robot import JOINT, LINK, signal_urdf

pytest.importorskip("viser", reason="the live viewer needs viser")


@contextmanager
def viewing(watched, *words):
    command = [sys.executable, "-c", "from robosim_cli.app import main; main()", "view", *map(str, words)]
    with subprocess.Popen([*command, "--no-browser", "--port", "0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            open_page(watched, re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0])
            yield watched.page
            watched.page.goto("about:blank")
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def open_page(watched, url):
    watched.page.goto(f"{url}/?fixedDpr=0.3")  # Few pixels, since they are drawn in software.
    watched.page.add_style_tag(content=".mantine-Notifications-root { display: none }")
    watched.until(lambda: watched.spot(0) is not None and watched.spot(2) is not None)


def sinks(watched, from_spot):
    watched.until(lambda: (spot := watched.spot(0)) is not None and spot[1] > from_spot[1] + 40)


def test_a_file_is_posed_simulated_and_reloaded(watched, tmp_path):
    path = tmp_path / "signal.urdf"
    path.write_text(signal_urdf())
    with viewing(watched, path) as page:
        at_rest, slider = watched.spot(0), page.get_by_role("slider")
        assert page.get_by_text(JOINT, exact=True).count() == 1
        assert (slider.get_attribute("aria-valuemin"), slider.get_attribute("aria-valuemax")) == ("-1", "1.5")
        slider.press("End")
        sinks(watched, at_rest)

        path.write_text(signal_urdf().replace("</robot>", ""))
        page.get_by_text("The file does not load.").wait_for()
        path.write_text(signal_urdf(color="0 1 0 1"))
        watched.until(lambda: watched.spot(1) is not None and watched.spot(0) is None)
        assert page.get_by_text("The file does not load.").count() == 0
        assert slider.get_attribute("aria-valuenow") == "1.5"

        page.get_by_role("button", name="Reset").dispatch_event("click")
        page.locator('[role=slider][aria-valuenow="0"]').wait_for()
        page.get_by_role("button", name="Play").dispatch_event("click")
        page.locator('[role=slider][aria-valuenow="1.5"]').wait_for()
        page.get_by_role("button", name="Pause").dispatch_event("click")

        page.get_by_role("tab", name="Findings").click()
        assert f"link {LINK!r}" in page.get_by_text(re.compile("^error INE")).locator("..").text_content()
        page.get_by_role("tab", name="Show").click()
        for name in ("Collision shapes", "Frames", "Joint axes", "Centres of mass", "Inertia", "Visual shapes"):
            page.get_by_label(name, exact=True).dispatch_event("click")
        watched.until(lambda: page.get_by_label("Visual shapes").is_checked() is False)


def test_a_recording_is_scrubbed(watched, tmp_path):
    (tmp_path / "signal.urdf").write_text(signal_urdf())
    robosim.Simulation(robosim.loads(signal_urdf())).run(0.5).save(tmp_path / "run.npz")
    with viewing(watched, tmp_path / "signal.urdf", "--replay", tmp_path / "run.npz") as page:
        at_start = watched.spot(0)
        page.get_by_role("slider").first.press("End")
        page.get_by_text("0.500 of 0.500 s").wait_for()
        sinks(watched, at_start)


def test_a_controller_is_watched_from_python(watched):
    sim = robosim.Simulation(robosim.loads(signal_urdf()).with_drives())
    with robosim.Viewer(sim, speed=math.inf, port=0, open_browser=False) as viewer:
        open_page(watched, viewer.url)
        at_rest = watched.spot(0)
        assert viewer.wait_for_browser(60)
        run = viewer.run(1.0, lambda sim: sim.ctrl.fill(1.2), every=100, record=["contacts"])
        sinks(watched, at_rest)
        watched.page.goto("about:blank")
    assert run.q[-1, 0] == pytest.approx(1.2, abs=1e-3) and len(run.contacts) == 11


def number_of(page, label):
    """Return what the box beside a slider says."""
    row = page.get_by_text(label, exact=True).locator("xpath=ancestor::div[.//*[@role='slider']][1]")
    return row.locator("input:visible").last


def reads(watched, label, value, tolerance=1e-3):
    watched.until(lambda: abs(float(number_of(watched.page, label).input_value() or "nan") - value) < tolerance)


def write(page, label, value):
    number_of(page, label).fill(str(value))


def press(page, name):
    page.get_by_role("button", name=name).dispatch_event("click")


def mjcf(bodies, rest=""):
    post = '<body><geom size=".07" pos="0 0 .07" rgba="0 0 1 1" contype="0" conaffinity="0"/></body>'
    return f"<mujoco><worldbody>{post}{bodies}</worldbody>{rest}</mujoco>"


RED = '<geom size=".1" rgba="1 0 0 1" mass="1"/>'
SLIDES = f"""<body name="a" pos="0 0 .4"><joint name="lead" type="slide" range="-.1 .1"/>{RED}
<body name="b"><joint name="mirror" axis="1 0 0" range="-60 60"/><geom size=".01"/></body></body>"""
SERVO = """<tendon><fixed name="t"><joint joint="lead" coef="1"/></fixed></tendon>
<equality><joint joint1="mirror" joint2="lead" polycoef="0 -2 0 0 0"/></equality>
<actuator><position name="winch" tendon="t" kp="1e5" kv="1e3" ctrlrange="-.1 .1"/></actuator>
<keyframe><key name="low" qpos="-.08 .16" ctrl="-.08"/></keyframe>"""


def test_a_mesh_that_is_supplied_and_scaled_comes_into_view(watched, tmp_path):
    path, mesh = tmp_path / "signal.urdf", '<visual><geometry><mesh filename="lamp.obj" {}/></geometry>{}</visual>'
    green = '<material name="g"><color rgba="0 1 0 1"/></material>'
    lamp = '<link name="lamp">{}</link><joint name="on" type="fixed"><parent link="{}"/><child link="lamp"/></joint>'
    root = robosim.loads(signal_urdf()).links[0].name
    text = signal_urdf().replace("</robot>", lamp.format(mesh.format("SCALE", green), root) + "</robot>")
    path.write_text(text.replace("SCALE", ""))
    with viewing(watched, path) as page:
        write_cube(tmp_path / "lamp.obj", 200)
        watched.until(lambda: watched.spot(1) is not None and watched.spot(0) is None)
        path.write_text(text.replace("SCALE", 'scale="0.001 0.001 0.001"'))
        watched.until(lambda: watched.spot(0) is not None)
        page.mouse.move(150, 280), page.mouse.wheel(0, 20000)
        watched.until(lambda: page.mouse.wheel(0, 2000) or watched.spot(0) is None)
        watched.until(lambda: press(page, "Frame the robot") or watched.spot(0) is not None)
        path.write_text(text[:-3])
        page.get_by_role("tab", name="Findings").click()
        watched.until(lambda: page.get_by_text(re.compile(r"^error \w+")).count() == 2)  # Above the tabs, and in this.
        assert page.get_by_text(re.compile("^error INE")).count() == 0


def test_sliders_steer_a_tendon_and_show_real_values(watched, tmp_path):
    (tmp_path / "lift.xml").write_text(mjcf(SLIDES, SERVO))
    with viewing(watched, tmp_path / "lift.xml") as page:
        press(page, "Play")
        page.get_by_text("Ctrl-drag").wait_for()
        write(page, "winch ctrl", 0.05)
        reads(watched, "mirror", -0.1)
        press(page, "Pause"), press(page, "Reset")
        reads(watched, "mirror", 0)
        write(page, "lead", -0.03)
        reads(watched, "winch ctrl", -0.03)
        page.get_by_label("Keyframe").first.click(), page.get_by_role("option", name="low").click()
        reads(watched, "mirror", 0.16)


def test_a_held_motor_keeps_its_control_and_the_keyframe_box_names_what_is_shown(watched, tmp_path):
    crank = f'<body pos="0 0 .3"><joint name="crank" damping="1"/>{RED}</body>'
    rest = """<actuator><motor name="crank" joint="crank" ctrlrange="-5 5"/></actuator>
    <keyframe><key name="up" qpos="1.2"/></keyframe>"""
    goal = '<body name="goal" mocap="true" pos="0 0 .6"><site/></body>'
    (tmp_path / "wheel.xml").write_text(mjcf(crank + goal, rest))
    with viewing(watched, tmp_path / "wheel.xml", "--hold") as page:
        box = page.get_by_label("Keyframe").first
        for _ in range(2):
            press(page, "Reset"), reads(watched, "crank", 0)
            watched.until(lambda: box.input_value() == "—")
            box.click(), page.get_by_role("option", name="up").click()
            reads(watched, "crank", 1.2)
        press(page, "Play")
        page.get_by_text("is at 1.2000").wait_for()
        reads(watched, "crank ctrl", 0)
        write(page, "crank ctrl", 2)
        page.get_by_label("Hold joints").dispatch_event("click")
        watched.until(lambda: float(number_of(page, "crank").input_value()) > 2)
        reads(watched, "crank ctrl", 2)


def test_saving_keeps_the_pose_and_the_switches(watched, tmp_path):
    hinge = '<body name="b"><joint name="crank" range="-999999 999999"/><geom size=".01"/></body>'
    (path := tmp_path / "ball.xml").write_text(
        mjcf(f'<body name="a" pos="0 0 .3"><freejoint name="f"/>{RED}{hinge}</body>')
    )
    with viewing(watched, path) as page:
        write(page, "f x", 0.2), write(page, "crank", 1.0)
        assert page.get_by_role("slider").last.get_attribute("aria-valuemax") == str(math.pi)
        for name in ("Hold joints", "Ground"):
            page.get_by_label(name).dispatch_event("click")
        reads(watched, "crank", 1.0), page.wait_for_timeout(500)
        path.write_text(path.read_text().replace("1 0 0 1", "0 1 0 1"))
        watched.until(lambda: watched.spot(1) is not None)
        reads(watched, "f x", 0.2), reads(watched, "crank", 1.0)
        assert page.get_by_label("Hold joints").is_checked() and not page.get_by_label("Ground").is_checked()
        press(page, "Play")
        page.get_by_text("is at 1.0000").wait_for()
        watched.until(lambda: float(number_of(page, "f z").input_value()) < -20)
        assert watched.spot(1) is not None  # The view has followed it down.


def test_a_recording_shows_values_beyond_a_slider(watched, tmp_path):
    (tmp_path / "lift.xml").write_text(mjcf(SLIDES))
    robosim.Trajectory(
        np.arange(2.0),
        np.array([[0, 0], [0, 240.0]]),
        np.zeros((2, 2)),
        _names=names_of(robosim.load(tmp_path / "lift.xml")),
    ).save(tmp_path / "run.npz")
    with viewing(watched, tmp_path / "lift.xml", "--replay", tmp_path / "run.npz") as page:
        page.get_by_role("slider").first.press("End")
        reads(watched, "mirror", 240)


@pytest.mark.parametrize("body", ['mocap="true"><site/>', f'><joint type="slide" damping="1"/>{RED}'])
def test_a_link_is_dragged(watched, body, monkeypatch):
    monkeypatch.setattr("robosim.rendering.drawing._HANDLE", (1.0, 0.0, 0.0, 1.0))
    sim = robosim.Simulation(robosim.loads(mjcf(f'<body name="a" pos="0 0 .5" {body}</body>')), gravity=(0, 0, 0))
    with robosim.Viewer(sim, speed=math.inf, port=0, open_browser=False) as viewer:
        open_page(watched, viewer.url)
        page, (x, y) = watched.page, watched.spot(0)
        page.keyboard.down("Control"), page.mouse.move(x, y), page.mouse.down(), page.mouse.move(x, y + 90, steps=6)
        watched.until(lambda: len(viewer.run(0.1)) and sim.body("a").pose[2, 3] < 0.42)
        page.mouse.up(), page.goto("about:blank")
    watched.problems[:] = [text for text in watched.problems if "passive event listener" not in text]  # viser's own.


def test_a_jump_in_time_is_not_waited_for(monkeypatch):
    sim, naps = robosim.Simulation(robosim.loads(signal_urdf())), []
    sim.step(8000)
    late = sim.save_state()
    sim.reset()
    with robosim.Viewer(sim, port=0, open_browser=False) as viewer, monkeypatch.context() as patch:
        patch.setattr("robosim.view.viewer.time", SimpleNamespace(monotonic=lambda: 0.0, sleep=naps.append))
        viewer.sync()
        sim.restore_state(late)
        viewer.sync()
        sim.step(2000)
        viewer.sync()
    assert naps == [pytest.approx(2.0)]
