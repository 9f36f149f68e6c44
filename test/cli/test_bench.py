"""The benchmarks run and report. No speed is asserted."""

import json

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def bench(piculet):
    def run(*args):
        done = piculet("bench", *args, "--json")
        assert done.returncode == 0, done.stderr
        return list(map(json.loads, done.stdout.splitlines()))

    return run


def test_detector_and_look(bench, data):
    [row] = bench("detector", data / "clips/town", "--frames=2")
    assert min(row["theirs_that_we_find"], row["ours_that_they_find"]) >= 0.9
    [row] = bench("look", data / "bdd", "--frames=2")
    assert min(row["piculet_f1"], row["detr_f1"]) > 0.1


@pytest.mark.ros
def test_stream(bench):
    [row] = bench("stream", "--frames=20", "--replayed=50", "--detector-size=640")
    assert row["frames_with_facts"] > 0 and row["replayed_frames"] == 50


@pytest.mark.ros
def test_budget(bench, data, small_mllm, tmp_path):
    flags = "--questions=3", "--policies=governed,back-off", "--mllm", small_mllm
    rows = bench("budget", data / "clips/town", *flags, "--plot", tmp_path / "plot.png")
    assert [row["policy"] for row in rows] == ["governed", "back-off"]
    assert len(rows[0]["latencies_s"]) == 15 and rows[0]["budget_s"] == 1.5 * rows[0]["unloaded_s"]
    assert rows[0]["plans"] and (tmp_path / "plot.png").exists()


def test_scale(bench):
    rows = bench("scale", "--only=objects")
    assert [row["size"] for row in rows] == [15, 15]
    assert all(row["seconds"] and row["ten_times_seconds"] for row in rows)


@pytest.mark.ros
def test_graph(bench, data, small_mllm):
    [row] = bench("graph", data / "clips/town", "--cameras=2", "--mllm", small_mllm)
    assert row["answered"] and not row["nodes_restarted"] and row["late_memory_mb"] > 100
    assert {"first_facts_s", "action_s", "command_s", "page_ask_s"} < row.keys()
