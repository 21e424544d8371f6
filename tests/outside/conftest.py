"""Tests that hold the `tickwood` command against programs of others: a browser, btview, libzmq and `mcap`."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

REPOSITORY = Path(__file__).parents[2]
TICKWOOD = os.environ.get("TICKWOOD", str(REPOSITORY / "target/release/tickwood"))


class Commands:
    """Runs the command in a folder that has a copy of `examples`, and ends what it started."""

    def __init__(self, folder):
        self.folder = folder
        self.started = []
        shutil.copytree(REPOSITORY / "examples", folder / "examples")

    def run(self, *arguments):
        return subprocess.run([TICKWOOD, *arguments], cwd=self.folder, capture_output=True, text=True, check=False)

    def start(self, *arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.started.append(subprocess.Popen([TICKWOOD, *arguments], cwd=self.folder, text=True, **pipes))
        return self.started[-1]

    def view(self, *arguments):
        return self.start("view", "--port", "0", *arguments).stdout.readline().strip()

    def publish(self, *arguments, port=0):
        """Gives the process and its port, once it has ticked. The next tick is an hour away."""
        options = ["--groot2", str(port), "--realtime", "--period-ms", "3600000", "--format", "json"]
        process = self.start("run", *arguments, *options)
        found = next(filter(None, (re.search(r"publishing on 127\.0\.0\.1:(\d+)", line) for line in process.stderr)))
        process.stdout.readline()
        return process, int(found[1])


@pytest.fixture
def tickwood(tmp_path):
    commands = Commands(tmp_path)
    yield commands
    for process in commands.started:
        process.kill()
        process.communicate()


@pytest.fixture(scope="session")
def browser():
    found = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])))
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=[f"--disable-{what}" for what in quiet])


@pytest.fixture
def page(browser):
    """A page that must raise no error, open no dialog and ask no other server."""
    page, problems = browser.new_page(viewport={"width": 1400, "height": 850}), []
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on("request", lambda request: "//127.0.0.1:" in request.url or problems.append(request.url))
    yield page
    page.close()
    assert problems == []
