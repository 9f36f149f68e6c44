"""Perception with an engine cache of its own, which is damaged or has no room."""

import shutil
import subprocess
import sys

import pytest

from piculet_ros.sources.images import read_image
from piculet_ros.storage import cache_dir

pytestmark = [pytest.mark.ros, pytest.mark.slow]

SHARED = cache_dir()
PERCEPTION = "--nodes=perception", "--camera=/front/image_raw"


@pytest.fixture
def cache(pipeline, tmp_path, monkeypatch):
    """It shares the converted models, and has no engine."""
    (cache := tmp_path / "cache").mkdir()
    (cache / "models").symlink_to(SHARED / "models")
    monkeypatch.setenv("PICULET_CACHE", str(cache))
    yield cache
    shutil.rmtree(cache)


def test_two_graphs_that_find_an_engine_damaged_build_it_once(cache, up, highway):
    shutil.copytree(SHARED / "engines", cache / "engines", ignore=shutil.ignore_patterns("*.fp32"))
    for engine in cache.glob("engines/*/*detr*.int8"):
        with engine.open("r+b") as file:
            file.seek(2**24)
            file.write(b"damage")
    graphs = [up(*PERCEPTION) for _ in range(2)]
    graphs[0].topic = "/front/image_raw"
    graphs[0].show(read_image(highway))
    assert [graph.next_facts().objects[0].label for graph in graphs] == ["car", "car"]
    assert sum(graph.log.read_text().count("is damaged") for graph in graphs) == 1


def test_a_full_disk_ends_the_graph_with_the_entrys_name(cache, mounted):
    (engines := cache / "engines").mkdir()
    prefix = mounted("-t", "tmpfs", "-o", "size=1m", "tmpfs", engines)
    command = [*prefix, sys.executable, "-m", "piculet_ros", "up", *PERCEPTION]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    last = done.stderr.splitlines()[-1]
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert f"cannot write {engines}" in last and "No space left" in last
