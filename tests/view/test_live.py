"""`robosim view` and `Viewer` in a real browser."""

import math
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

import robosim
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
        run = viewer.run(1.0, lambda sim: sim.ctrl.fill(1.2))
        sinks(watched, at_rest)
        watched.page.goto("about:blank")
    assert run.q[-1, 0] == pytest.approx(1.2, abs=1e-3)
