"""Settings for collecting feedback, and for tuning on it."""

from dataclasses import dataclass

from piculet_ros.reasoning.settings import ReasonerSettings
from piculet_ros.settings import Settings, setting


@dataclass(frozen=True)
class FeedbackSettings(Settings):
    feedback_store: str = setting(
        "", "the SQLite file for feedback; empty is feedback.db in the user's data folder"
    )
    feedback_limit_mb: int = setting(
        1024, "the size at which the store refuses new entries", bounds=(1, 1_000_000)
    )
    feedback_memory_mb: int = setting(
        64, "memory for the recent answers that can still be rated", bounds=(1, 100_000)
    )
    record: bool = setting(False, "store every answer with its frame, even without feedback")


@dataclass(frozen=True)
class TuningSettings(Settings):
    mllm: str = setting(ReasonerSettings.mllm, "the SmolVLM model to tune: a hub name or a folder")
    method: str = setting(
        "dpo",
        "dpo: direct preference optimisation; rlhf: a reward model, then policy updates against it",
        choices=("dpo", "rlhf"),
    )
    rounds: int = setting(6, "the most rounds", bounds=(1, 1000))
    patience: int = setting(2, "stop after this many rounds with no new best", bounds=(1, 1000))
    folds: int = setting(
        4, "hold out this many groups of drives in turn; 1 holds out a fifth", bounds=(1, 16)
    )
    layers: int = setting(1, "how many of the last layers to adapt", bounds=(1, 128))
    rank: int = setting(64, "the LoRA rank of each fold's adapter", bounds=(1, 256))
    learning_rate: float = setting(
        2e-2, "at the start of round 1; round N has 1/N of it", bounds=(0, 1)
    )
    beta: float = setting(0.5, "how firmly to stay near the base model", bounds=(0.001, 10))
    batch_size: int = setting(64, "questions in one step of one process", bounds=(1, 256))
    mirror: bool = setting(True, "also learn from mirror images, where the answer allows")
    practice: int = setting(
        8, "reworded or model-labelled lessons in a round, for each true one", bounds=(0, 100)
    )
    seed: int = setting(0, "for the folds, the order and the sampling", bounds=(0, 2**24))
