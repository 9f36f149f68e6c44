"""The folder that tuning writes: its saved progress, the plot, and the adapter once promoted."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

import torch
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from peft import LoraConfig
from safetensors.torch import save_file

from piculet_ros.errors import InputError
from piculet_ros.feedback.scores import LANGUAGE, Scores
from piculet_ros.feedback.tuning.rounds import Progress, Round
from piculet_ros.feedback.tuning.routes import Fold
from piculet_ros.feedback.tuning.student import averaged
from piculet_ros.reasoning.mllm.adapter import FORMAT_VERSION, MANIFEST_FILE, WEIGHTS_FILE
from piculet_ros.storage import atomically

PROGRESS_FILE, PLOT_FILE = "progress.pt", "rounds.svg"


class Folder:
    def __init__(self, path: Path, run_id: str) -> None:
        """`run_id` is equal for runs on the same lessons with the same settings."""
        self.path, self._run_id = path, run_id

    def resume(self) -> Progress | None:
        """Another run's work is never overwritten."""
        file = self.path / PROGRESS_FILE
        try:
            saved = torch.load(file, weights_only=True) if file.exists() else {}
        except Exception as error:  # torch has several for a damaged file.
            raise InputError(f"{file} is damaged; choose another --out") from error
        if saved.get("run_id") == self._run_id:
            rounds = [Round(**x | {"scores": Scores(**x["scores"])}) for x in saved["rounds"]]
            return Progress([Fold(**each) for each in saved["folds"]], rounds, saved["best"])
        if saved or (self.path / WEIGHTS_FILE).exists():
            raise InputError(
                f"{self.path} holds other lessons' or settings' work; choose another --out"
            )
        return None

    def save(self, progress: Progress) -> None:
        with atomically(self.path / PROGRESS_FILE) as draft:
            torch.save({"run_id": self._run_id, **asdict(progress)}, draft)
        with atomically(self.path / PLOT_FILE) as draft:
            _plot(progress).savefig(draft)

    def promote(self, progress: Progress, config: LoraConfig) -> None:
        manifest = {
            "version": FORMAT_VERSION,
            "base_model": config.base_model_name_or_path,
            "promoted_round": progress.best_round.round,
            "rounds": list(map(asdict, progress.rounds)),
        }
        config.save_pretrained(str(self.path))
        (self.path / MANIFEST_FILE).write_text(json.dumps(manifest, indent=1))
        with atomically(self.path / WEIGHTS_FILE) as draft:  # Last, since it makes an adapter.
            save_file(averaged(progress.best), draft)


def _plot(progress: Progress) -> Figure:
    figure = Figure(figsize=(10, 3.5), layout="constrained")
    answers, language = figure.subplots(1, 2)
    for axes, names in ((answers, ("score", "hallucination_rate")), (language, LANGUAGE)):
        for name in names:
            axes.plot([getattr(each.scores, name) for each in progress.rounds], ".-", label=name)
        axes.set(xlabel="round", title="on held-out drives")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    answers.plot([each.blind_score for each in progress.rounds], ":", label="score with no image")
    answers.legend()
    language.legend()
    return figure
