"""Find insightface's SCRFD and ArcFace models among the others of a pack such as buffalo_s."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from piculet_ros.errors import ModelError
from piculet_ros.runtime.hub import fetch
from piculet_ros.specialists.onnx_files import Outline, only, read_outlines

FACE_PX = 112


@dataclass(frozen=True)
class FaceModels:
    folder: Path
    models: dict[Path, Outline]

    @classmethod
    def find(cls, name_or_folder: str) -> FaceModels:
        if not name_or_folder:
            raise ModelError(
                "faces need face_models: a folder or hub name with SCRFD and ArcFace ONNX models"
            )
        folder = fetch(name_or_folder, ["*.onnx"])
        return cls(folder, read_outlines(folder))

    def scrfd(self) -> tuple[Path, Outline]:
        """It has a score, a box and five landmarks at each of three or five strides."""
        return self._only(
            "SCRFD face detector with landmarks",
            lambda model: len(model.outputs) in (9, 15) and model.inputs[0].shape[1:2] == [3],
        )

    def arcface(self) -> tuple[Path, Outline]:
        return self._only(
            "ArcFace model",
            lambda model: (
                model.inputs[0].shape[1:] == [3, FACE_PX, FACE_PX]
                and [len(output.shape) for output in model.outputs] == [2]
            ),
        )

    def _only(self, what: str, fits: Callable[[Outline], bool]) -> tuple[Path, Outline]:
        path = only([path for path, model in self.models.items() if fits(model)], what, self.folder)
        return path, self.models[path]
