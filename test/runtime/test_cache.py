import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from piculet_ros.runtime.cache import cached_intact, compiled, slug, verdict_name
from piculet_ros.runtime.session import load

DAMAGE = {
    "emptied": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    "one bit": lambda content: content[:-9] + bytes([content[-9] ^ 1]) + content[-8:],
}

SLOW_BUILD = """
import time
from piculet_ros.runtime.cache import compiled
def build():
    print("built", flush=True)
    time.sleep(0.5)
    return b"engine"
assert compiled("entry", build) == b"engine"
"""
NO_ROOM = """
import resource
from piculet_ros.runtime.cache import compiled
resource.setrlimit(resource.RLIMIT_FSIZE, (2**16, 2**16))
compiled("entry", lambda: bytes(2**20))
"""
KILLED_BUILD = """
import os, signal
from piculet_ros.runtime.cache import cached_intact
cached_intact("entry", lambda path: (path.write_text("half"), os.kill(os.getpid(), signal.SIGKILL)))
"""


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_engine_is_built_again(small_model, cache, damage, caplog):
    model = small_model()
    before = load(model, "openvino").run(model.probe())["y"]
    (engine,) = cache.rglob("*.fp32")
    engine.write_bytes(DAMAGE[damage](engine.read_bytes()))
    assert np.array_equal(load(model, "openvino").run(model.probe())["y"], before)
    assert "is damaged" in caplog.text


@pytest.mark.parametrize("damaged", [False, True])
def test_two_processes_build_once(cache, damaged):
    if damaged:
        cache.mkdir()
        (cache / "entry").write_bytes(b"half an engine")
    command = [sys.executable, "-c", SLOW_BUILD]
    builders = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert sorted(builder.communicate()[0] for builder in builders) == ["", "built\n"]
    assert [builder.returncode for builder in builders] == [0, 0]


def test_a_build_that_is_interrupted_leaves_nothing(cache):
    def build():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compiled("entry", build)
    assert {path.name for path in cache.iterdir()} <= {"entry.lock"}
    assert compiled("entry", lambda: b"engine") == b"engine"


def test_an_entry_with_no_room_is_named_and_leaves_nothing(cache):
    done = subprocess.run([sys.executable, "-c", NO_ROOM], capture_output=True, text=True)
    assert f"ModelError: cannot write {cache}/entry: File too large; make room" in done.stderr
    assert {path.name for path in cache.iterdir()} <= {"entry.lock"}


def test_the_draft_of_a_killed_build_goes_with_the_next_build(cache):
    assert subprocess.run([sys.executable, "-c", KILLED_BUILD]).returncode == -signal.SIGKILL
    assert list(cache.glob(".partial-*/entry"))
    assert cached_intact("entry", lambda path: path.write_text("whole")).read_text() == "whole"
    assert not list(cache.glob(".partial-*"))


def test_a_rebuilt_engine_loses_its_verdict(cache):
    compiled("entry", lambda: b"first")
    compiled(verdict_name("entry"), lambda: b"agrees")
    (cache / "entry").unlink()
    compiled("entry", lambda: b"second")
    assert not (cache / verdict_name("entry")).exists()


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("inner", ["", "weights.bin"], ids=["file", "folder"])
def test_a_damaged_conversion_is_made_again(cache, damage, inner):
    made = []

    def make(path):
        made.append(path)
        (path / inner).parent.mkdir(exist_ok=True)
        (path / inner).write_bytes(b"the converted weights")

    file = cached_intact("models/entry", make) / inner
    assert cached_intact("models/entry", make) / inner == file
    assert len(made) == 1
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    os.utime(file, (0, 0))  # The clock may not have ticked since it was made.
    cached_intact("models/entry", make)
    assert file.read_bytes() == b"the converted weights"


def test_an_engine_outlives_a_move_of_its_model(small_model, cache):
    load(small_model(), "openvino")
    load(small_model(file="moved.onnx"), "openvino")
    assert len(list(cache.rglob("*.fp32"))) == 1


def test_any_name_makes_one_short_distinct_file_name():
    names = ["a/b", "a-b", "../../b", "模型", "探测", "x" * 999]
    slugs = {slug(name) for name in names}
    assert len(slugs) == len(names)
    assert all("/" not in name and name[0] != "." and len(name) < 100 for name in slugs)
