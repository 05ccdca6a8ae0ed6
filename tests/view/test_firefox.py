"""The replay in Firefox, which is driven by WebDriver BiDi since Playwright needs a patched build."""

import base64
import json
import re
import shutil
import subprocess
import time

import numpy as np
import pytest

import robosim
from support.pictures import spot_in
from support.signal_robot import LINK, signal_urdf

client = pytest.importorskip("websockets.sync.client", reason="driving Firefox needs websockets")


class Page:
    def __init__(self, socket):
        self.socket, self.context = socket, {}
        self.ask("session.new", capabilities={})
        self.context = {"context": self.ask("browsingContext.getTree")["contexts"][0]["context"]}

    def ask(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": self.context | params}))
        answer = json.loads(self.socket.recv(timeout=90))
        assert answer["type"] == "success", answer
        return answer["result"]

    def value(self, expression):
        return self.ask("script.evaluate", expression=expression, target=self.context, awaitPromise=False)[
            "result"
        ].get("value")

    def wait_for(self, text):
        deadline = time.monotonic() + 60
        while text not in (shown := self.value("document.body.innerText")):
            assert time.monotonic() < deadline and "no WebGL" not in shown, shown
            time.sleep(0.1)

    def press(self, key):
        actions = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        self.ask("input.performActions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def spot(self, channel):
        return spot_in(base64.b64decode(self.ask("browsingContext.captureScreenshot")["data"]), channel)


@pytest.fixture
def page(tmp_path):
    program, display = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("Xvfb")
    if not (program and display):
        pytest.skip("this test needs Firefox and Xvfb, without which it has no WebGL")
    preferences = {"webgl.force-enabled": True, "ui.prefersReducedMotion": 1}
    (tmp_path / "user.js").write_text(
        "".join(f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in preferences.items())
    )
    with subprocess.Popen(
        [display, "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE, text=True
    ) as screen:
        command = [program, "--profile", tmp_path, "--remote-debugging-port", "0", "about:blank"]
        surroundings = {"DISPLAY": f":{screen.stdout.readline().strip()}", "HOME": str(tmp_path)}
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=surroundings) as browser:
            try:
                url = next(found[0] for line in browser.stderr if (found := re.search(r"ws://127\.0\.0\.1:\d+", line)))
                with client.connect(f"{url}/session", max_size=None, proxy=None) as socket:
                    yield Page(socket)
            finally:
                browser.terminate(), screen.terminate()


def test_the_replay_draws_and_plays(page, tmp_path):
    q = np.linspace(0, 1.5, 11)[:, None]
    robosim.write_replay(
        robosim.loads(signal_urdf()), robosim.Trajectory(np.linspace(0, 0.2, 11), q, 0 * q), tmp_path / "run.html"
    )
    page.ask("browsingContext.setViewport", viewport={"width": 700, "height": 560})
    page.ask("browsingContext.navigate", url=(tmp_path / "run.html").as_uri(), wait="complete")
    page.wait_for("0.000 / 0.200 s")
    ball, post = page.spot(0), page.spot(2)

    assert page.value("document.querySelector('h1').innerText") == LINK
    assert ball[0] > post[0] and ball[1] < post[1]
    page.value("document.getElementById('collisions').focus()")
    page.press(" ")
    page.wait_for("1.5000 rad")
    assert page.spot(0)[1] > ball[1] + 20
