"""A real browser, and pages that fail their test on any error or outside request."""

import shutil
import time

import pytest

from support.pictures import spot_in

PATIENCE = 90  # Seconds; only a failure waits this long. WebGL runs in software here.


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="the browser tests need Playwright")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("the browser tests need Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--enable-unsafe-swiftshader"])


class Watched:
    """A page, with the questions that the tests ask of its picture."""

    def __init__(self, page):
        self.page, self.problems = page, []
        page.set_default_timeout(PATIENCE * 1000)
        page.on("console", lambda message: message.type == "error" and self.problems.append(message.text))
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        page.on("dialog", lambda dialog: (self.problems.append("a script ran"), dialog.dismiss()))
        local = ("http://127.0.0.1:", "file:", "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(local) or self.problems.append(request.url))

    def spot(self, channel):
        return spot_in(self.page.screenshot(), channel)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, "the page never came to show it"
            self.page.wait_for_timeout(100)


@pytest.fixture
def watched(browser):
    watched = Watched(browser.new_page(viewport={"width": 700, "height": 560}, reduced_motion="reduce"))
    yield watched
    watched.page.close()
    assert watched.problems == []
