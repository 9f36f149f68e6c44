"""The `paddleocr` package as the OCR engine, on the same models as our own."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from shutil import copyfile
from typing import Any

import numpy as np
import yaml

from piculet_ros.errors import ModelError
from piculet_ros.runtime.cache import cached_intact, digest, slug
from piculet_ros.scene.facts import Box, SceneText
from piculet_ros.scene.frame import Pixels
from piculet_ros.specialists.text.models import FINDER_MEAN_BGR, FINDER_STD_BGR, OcrModels

# paddleocr chooses its code by a model's name, and that code is the same for every PP-OCR model.
FINDER_NAME, RECOGNISER_NAME = "PP-OCRv6_small_det", "PP-OCRv6_small_rec"


class PaddleEngine:
    def __init__(self, models: OcrModels) -> None:
        os.environ.setdefault("PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK", "1")  # or it probes hosts
        try:
            from paddleocr import PaddleOCR
        except ImportError as error:
            raise ModelError("this OCR engine is not installed: pip install paddleocr") from error
        self._name = f"paddleocr {models.name}"
        self._ocr = PaddleOCR(
            text_detection_model_name=FINDER_NAME,
            text_detection_model_dir=_model_folder(models.finder, _finder_config()),
            text_recognition_model_name=RECOGNISER_NAME,
            text_recognition_model_dir=_model_folder(models.recogniser, _recogniser_config(models)),
            # These stages are for scanned pages, and each would download a model.
            use_doc_orientation_classify=False,
            use_doc_unwarping=False,
            use_textline_orientation=False,
            engine="onnxruntime",
        )

    def read(self, rgb: Pixels, skip: Sequence[Box] = ()) -> list[SceneText]:
        """Every line in the picture. The package reads them all, so `skip` saves nothing."""
        (page,) = self._ocr.predict(np.ascontiguousarray(rgb[..., ::-1]))
        lines = zip(page["rec_texts"], page["rec_scores"], page["rec_boxes"], strict=True)
        return [
            SceneText(text, float(score), tuple(box.astype(float).tolist()), self._name)
            for text, score, box in lines
        ]


def _model_folder(model: Path, config: dict[str, Any]) -> str:
    text = yaml.safe_dump(config)
    name = f"paddleocr/{slug(model.stem, digest(model), text)}"
    return str(cached_intact(name, partial(_write_folder, model, text)))


def _write_folder(model: Path, config: str, folder: Path) -> None:
    folder.mkdir()
    copyfile(model, folder / "inference.onnx")
    (folder / "inference.yml").write_text(config, "utf-8")


def _finder_config() -> dict[str, Any]:
    normalise = {"mean": list(FINDER_MEAN_BGR), "std": list(FINDER_STD_BGR), "order": "hwc"}
    steps = [
        {"DecodeImage": {"channel_first": False, "img_mode": "BGR"}},
        {"DetResizeForTest": None},
        {"NormalizeImage": normalise},
        {"ToCHWImage": None},
    ]
    return {
        "Global": {"model_name": FINDER_NAME},
        "PreProcess": {"transform_ops": steps},
        "PostProcess": {"name": "DBPostProcess"},
    }


def _recogniser_config(models: OcrModels) -> dict[str, Any]:
    steps = [
        {"DecodeImage": {"channel_first": False, "img_mode": "BGR"}},
        {"RecResizeImg": {"image_shape": [3, models.line_height_px, 320]}},
    ]
    return {
        "Global": {"model_name": RECOGNISER_NAME},
        "PreProcess": {"transform_ops": steps},
        "PostProcess": {"name": "CTCLabelDecode", "character_dict": list(models.characters)},
    }
