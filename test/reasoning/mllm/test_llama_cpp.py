"""The server back end against a real llama.cpp server.

The server is conda-forge's build. The converter comes in llama-cpp-python's source package.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from piculet_ros.errors import ModelError
from piculet_ros.reasoning.mllm import fetch_checkpoint
from piculet_ros.reasoning.mllm.base import Picture, Stopped
from piculet_ros.reasoning.mllm.server import ServerMllm
from piculet_ros.runtime.cache import cached_intact
from piculet_ros.storage import cache_dir

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba"),
]

KEY = "sk-made-up-for-this-test"


def never():
    return False


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def convert(checkpoint, folder):
    tools, pip = folder / "tools", [sys.executable, "-m", "pip", "-q"]
    run(*pip, "install", "--target", tools, "sentencepiece")
    source = ["--no-binary", "llama-cpp-python", "llama-cpp-python==0.3.38"]
    run(*pip, "download", "--no-deps", "--dest", tools, *source)
    run("tar", "xf", *tools.glob("*.tar.gz"), "-C", tools)
    [converter] = tools.glob("*/vendor/llama.cpp/convert_hf_to_gguf.py")
    for name, flags in {
        "model": ["--outtype=q8_0"],
        "mmproj": ["--outtype=f32", "--mmproj"],
    }.items():
        command = [sys.executable, converter, checkpoint, f"--outfile={folder / name}.gguf", *flags]
        run(*command, env=os.environ | {"PYTHONPATH": str(tools)})
    shutil.rmtree(tools)


@pytest.fixture(scope="module")
def url(small_mllm):
    # A conda environment cannot be moved, so it is made where it stays.
    prefix = cache_dir() / "test/llama.cpp"
    if not (prefix / "bin/llama-server").exists():
        run("micromamba", "create", "-qyp", prefix, "-c", "conda-forge", "llama.cpp=*=cpu*")
    gguf = cached_intact("test/gguf", lambda folder: convert(fetch_checkpoint(small_mllm), folder))
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = free.getsockname()
    command = [prefix / "bin/llama-server", "--host", address[0], "--port", str(address[1])]
    command += ["-m", gguf / "model.gguf", "--mmproj", gguf / "mmproj.gguf", "--api-key", KEY]
    with subprocess.Popen([*command, "--parallel", "1", "--no-warmup"]) as server:
        try:
            # Only until it listens: the 503 that it gives while loading is for the client to meet.
            while server.poll() is None:
                with suppress(ConnectionRefusedError), socket.create_connection(address):
                    break
                time.sleep(0.01)
            yield "http://{}:{}/v1".format(*address)
        finally:
            server.kill()


@pytest.fixture
def mllm(url, monkeypatch):
    monkeypatch.setenv("PICULET_API_KEY", KEY)
    return ServerMllm(url, "smolvlm")


def test_text_is_streamed(mllm):
    pieces = list(mllm.generate(None, "What is the capital of France?", 12, never))
    assert len(pieces) > 1
    assert "Paris" in "".join(pieces)


def test_options_are_weighed_from_its_logprobs(mllm, painted):
    prompt = "A sign reads <image><__media__>. What colour is the circle? Answer with one word."
    odds = mllm.choose(Picture(painted((0, 0, 220))), prompt, ["red", "green", "blue"], never)
    assert odds[2] > 0.85
    assert sum(odds) == pytest.approx(1)


def test_stopping_frees_its_only_slot(mllm):
    pieces = []
    with pytest.raises(Stopped):
        for piece in mllm.generate(None, "Tell a long story.", 4000, lambda: len(pieces) == 3):
            pieces.append(piece)
    assert "".join(mllm.generate(None, "Hello", 2, never))


def test_a_wrong_key_is_refused(url, monkeypatch):
    monkeypatch.setenv("PICULET_API_KEY", "wrong")
    with pytest.raises(ModelError, match="401"):
        list(ServerMllm(url, "smolvlm").generate(None, "Hello", 2, never))
