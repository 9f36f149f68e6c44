"""Find a pair of PP-OCR models and the recogniser's alphabet."""

from __future__ import annotations

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import yaml

from piculet_ros.errors import ModelError
from piculet_ros.runtime.hub import fetch
from piculet_ros.specialists.onnx_files import Outline, only, read_outlines

# PP-OCR's detectors are trained with ImageNet's statistics, applied to BGR in this order.
FINDER_MEAN_BGR = (0.485, 0.456, 0.406)
FINDER_STD_BGR = (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class OcrModels:
    name: str
    finder: Path
    """What PP-OCR calls the text detection model."""
    recogniser: Path
    characters: tuple[str, ...]
    """The recogniser's classes, after its blank and before its space."""
    line_height_px: int


def find_models(name_or_folder: str) -> OcrModels:
    """Models in PaddleOCR's or RapidOCR's layout; "" is the pair in the rapidocr package.

    A language is often published as a recogniser alone, and then that package's finder serves.
    """
    patterns = ["*.onnx", "*.yml", "*.txt"]
    folder = fetch(name_or_folder, patterns) if name_or_folder else _bundled_folder()
    models = read_outlines(folder)
    recogniser = only(_with_output_rank(models, 3), "PP-OCR recognition model", folder)
    finders = _with_output_rank(models, 4) or _with_output_rank(read_outlines(_bundled_folder()), 4)
    model = models[recogniser]
    characters = _read_characters(recogniser, model)
    classes = model.outputs[0].shape[-1]
    if classes and classes - len(characters) not in (1, 2):
        raise ModelError(
            f"{recogniser} has {classes} classes, but its dictionary has {len(characters)} lines"
        )
    return OcrModels(
        name=name_or_folder or recogniser.stem,
        finder=only(finders, "PP-OCR detection model", folder),
        recogniser=recogniser,
        characters=characters,
        line_height_px=model.inputs[0].shape[2] or 48,
    )


def _bundled_folder() -> Path:
    spec = find_spec("rapidocr")  # importing it would be slow, and only its files are needed
    if spec is None or spec.origin is None:
        raise ModelError("the default OCR models come with rapidocr: pip install rapidocr")
    return Path(spec.origin).parent / "models"


def _with_output_rank(models: dict[Path, Outline], rank: int) -> list[Path]:
    return [path for path, model in models.items() if len(model.outputs[0].shape) == rank]


def _read_characters(path: Path, model: Outline) -> tuple[str, ...]:
    """From the model itself (RapidOCR), its inference.yml (PaddleOCR) or a dictionary file."""
    if "character" in model.metadata:
        return _lines(model.metadata["character"])
    config = path.with_name("inference.yml")
    try:
        if config.exists():
            settings = yaml.safe_load(config.read_text("utf-8-sig"))
            return tuple(map(str, settings["PostProcess"]["character_dict"]))
        files = [*path.parent.glob("*dict*.txt"), *path.parent.glob("*keys*.txt")]
        return _lines(only(sorted(set(files)), "dictionary", path.parent).read_text("utf-8-sig"))
    except (yaml.YAMLError, KeyError, TypeError, UnicodeDecodeError) as error:
        raise ModelError(f"cannot read the character dictionary beside {path}") from error


def _lines(text: str) -> tuple[str, ...]:
    # Not splitlines(), which also breaks at characters that a dictionary may list.
    return tuple(text.replace("\r\n", "\n").rstrip("\n").split("\n"))
