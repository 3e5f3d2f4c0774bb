import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import sync_playwright

# Sets a control as a user would, and resolves when its charts have been drawn again.
MOVE = """(input, position) => new Promise((resolve) => {
    input.closest(".blastkit-explorer").addEventListener("blastkit-drawn", resolve, {once: true});
    if (input.type === "checkbox") return input.click();
    input.value = position;
    input.dispatchEvent(new Event("input", {bubbles: true}));
}).then(() => null)"""

# Everything that is drawn or written in the charts, without the identifiers that Vega numbers.
PICTURE = """(root) => [...root.querySelectorAll("svg :is(path, line, text)")].map((mark) =>
    ["d", "transform", "fill", "x2", "y2"].map((name) => mark.getAttribute(name))
    + mark.textContent).join().replace(/url\\([^)]*\\)/g, "")"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        found = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(found).exists():
            reason = "Chromium is absent: run `playwright install chromium`"
            pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
        chromium = playwright.chromium.launch(executable_path=found)
        yield chromium
        chromium.close()


class Reader:
    """A browser tab with no network, which notes every request and console error."""

    def __init__(self, page):
        self.page = page
        self.faults = []
        page.route(lambda url: not url.startswith("file:"), self._refuse)
        page.on("requestfailed", lambda request: self.faults.append(f"failed: {request.url}"))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda line: line.type == "error" and self.faults.append(line.text))

    def _refuse(self, route):
        self.faults.append(f"requested: {route.request.url}")
        route.abort()

    def open(self, path, query=""):
        self.page.goto(path.as_uri() + query)
        self.page.wait_for_function(
            "!document.querySelector('.blastkit-explorer:not([data-ready])')"
        )

    def explorer(self, title):
        return self.page.get_by_role("group", name=title).first

    def choose(self, explorer, **positions):
        for name, position in positions.items():
            explorer.locator(f"[name={name}]").evaluate(MOVE, position)

    def drawn(self, explorer, table, chart=0):
        """The rows that a chart is drawing."""
        return explorer.evaluate(f"(root) => root.views[{chart}].data('{table}')")

    def dead_controls(self):
        """The controls that leave their charts as they were, wherever they are moved."""
        dead = []
        for explorer in self.page.locator(".blastkit-explorer").all():
            controls = explorer.locator("label:not([hidden]) > [name]").all()
            assert controls
            for control in controls:
                before = explorer.evaluate(PICTURE)
                last = control.evaluate("(input) => input.length - 1 || Number(input.max)")
                start = control.input_value()
                for position in (last, 0, last // 2):
                    control.evaluate(MOVE, position)
                    if explorer.evaluate(PICTURE) != before:
                        break
                else:
                    dead.append(
                        (explorer.get_attribute("aria-label"), control.get_attribute("name"))
                    )
                control.evaluate(MOVE, start)
        return dead

    def untypeset_maths(self):
        return self.page.locator(".math:not(:has(.katex)), .katex-error").all_text_contents()

    def overflow_px(self, width):
        """How far the page scrolls sideways in a window of this width."""
        self.page.set_viewport_size({"width": width, "height": 800})
        self.page.evaluate("new Promise((done) => setTimeout(requestAnimationFrame, 100, done))")
        return self.page.evaluate("document.documentElement.scrollWidth - innerWidth")


@contextmanager
def jupyterlab(browser, folder, cell):
    """Start JupyterLab on a free local port, and yield a tab in which `cell` has been run."""
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)], metadata=metadata)
    nbformat.write(notebook, folder / "live.ipynb")
    own = {f"JUPYTER_{kind}_DIR": str(folder / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--port=0"]
    command += ["--ip=127.0.0.1", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command += ["--log-level=ERROR"]
    with subprocess.Popen(command, cwd=folder, env=os.environ | own) as server:
        try:
            while not any((folder / "RUNTIME").glob("jpserver-*-open.html")):
                assert server.poll() is None, "JupyterLab did not start"
                time.sleep(0.2)
            (details,) = (folder / "RUNTIME").glob("jpserver-*.json")
            found = json.loads(details.read_text(encoding="utf-8"))
            page = browser.new_page(viewport={"width": 1280, "height": 1000})
            page.set_default_timeout(120_000)
            page.goto(f"{found['url']}lab/tree/live.ipynb?token={found['token']}")
            page.get_by_text("| Idle").wait_for()
            page.locator(".jp-Cell .cm-content").first.click()
            page.keyboard.press("Control+Enter")
            yield page
            page.close()
        finally:
            server.terminate()


@pytest.fixture
def run_in_lab(browser, tmp_path):
    with ExitStack() as stack:
        yield lambda cell: stack.enter_context(jupyterlab(browser, tmp_path, cell))


@pytest.fixture
def reader(browser):
    """A `Reader`; the test fails if its pages made a request or logged an error."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_default_timeout(90_000)
    reader = Reader(page)
    yield reader
    page.close()
    assert reader.faults == []
