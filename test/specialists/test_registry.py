import re
from pathlib import Path

import pytest

from piculet_ros.errors import InputError
from piculet_ros.scene.frame import Frame
from piculet_ros.specialists.pipeline import Pipeline
from piculet_ros.specialists.registry import load_specialists
from piculet_ros.specialists.settings import PerceptionSettings

MANUAL = Path(__file__).parents[2] / "docs/perception.md"


def test_the_manuals_specialist_is_found_and_tracked(tmp_path, monkeypatch, scripted, texture):
    [example] = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    finder = "def find_cones(rgb): return [((10, 10, 30, 50), 0.8)]\n"
    (tmp_path / "my_package.py").write_text(example + finder)
    (installed := tmp_path / "my_package-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: my_package\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("[piculet.specialists]\ncones = my_package:Cones\n")
    monkeypatch.syspath_prepend(tmp_path)

    specialists = load_specialists(PerceptionSettings(specialists=("lights", "cones")))
    [facts] = Pipeline(scripted, specialists).look([Frame(texture(), sequence="drive")])
    assert facts.objects[-1].label == "cone" and facts.objects[-1].track_id
    assert "cone" in facts.searched_labels
    with pytest.raises(InputError, match=r"choose from .*cones"):
        load_specialists(PerceptionSettings(specialists=("bollards",)))
