import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from piculet_ros.nodes.dds import keep_to_this_machine
from piculet_ros.specialists.pipeline import Pipeline
from piculet_ros.specialists.settings import PerceptionSettings

# No test may speak to, or hear from, a ROS graph that is not its own.
keep_to_this_machine()
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 70)
# Humble always checks what is put into a message. Later releases do so only when asked.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

if sys.version_info < (3, 11):  # TRL needs 3.11.
    collect_ignore_glob = ["feedback/test_tun*"]

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of public driving data, which its licences keep out of this repository."""
    if not DATA.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no driving data in {DATA}")
    return DATA


@pytest.fixture(scope="session")
def small_mllm():
    return "HuggingFaceTB/SmolVLM-256M-Instruct"


@pytest.fixture(scope="session")
def piculet():
    """Run the command as a user does, in a process of its own."""

    def run(*args, **options):
        command = [sys.executable, "-m", "piculet_ros", *map(str, args)]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    return run


@pytest.fixture(scope="session")
def pipeline():
    """The default specialists, real."""
    return Pipeline.load(PerceptionSettings())


@pytest.fixture(scope="session")
def highway(data):
    """A dashcam picture by day: a black car near on the right, several far off, and no person."""
    return data / "bdd/images/0a3bb2d8-c195d91e.jpg"


@pytest.fixture
def page():
    """A page in the system's Chromium. Any script error or request to another host fails."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, errors, requests = browser.new_page(viewport={"width": 1400, "height": 1000}), [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        yield page
        browser.close()
    assert not errors
    assert all(url.startswith(("file:", "data:", "blob:", "http://127.0.0.1")) for url in requests)
