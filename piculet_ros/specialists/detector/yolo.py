"""ONNX files as Ultralytics (YOLO) and PaddleDetection (PP-YOLOE) export them."""

from __future__ import annotations

import ast
from pathlib import Path

import cv2
import numpy as np
import yaml
from numpy.typing import NDArray

from piculet_ros.errors import ModelError
from piculet_ros.runtime.model import Profile, Tensors
from piculet_ros.runtime.preprocess import ImageInput
from piculet_ros.scene.frame import Pixels
from piculet_ros.specialists.detector.fit import Fit
from piculet_ros.specialists.detector.network import MAX_BATCH, Network, Proposals, corners
from piculet_ros.specialists.onnx_files import read_outline

LETTERBOX_GREY = (114, 114, 114)


class _Export(Network):
    def __init__(self, name: str, path: Path, input_name: str) -> None:
        outline = read_outline(path)
        self.name, self.path, self.fit = name, path, Fit.find(path)
        self._metadata = outline.metadata
        self._inputs = {port.name: port for port in outline.inputs}
        self._outputs = [port.name for port in outline.outputs]
        if input_name not in self._inputs:
            raise ModelError(f"{path} is no YOLO export, nor PP-YOLOE with its infer_cfg.yml")
        pixels = self._inputs[input_name]
        batch = pixels.shape[0]
        if not pixels.fp32 or batch > 1:
            raise ModelError(f"{path}: export it in FP32, with a batch size of 1 or a dynamic one")
        self.max_batch = 1 if batch == 1 else MAX_BATCH

    def _proposals(self, boxes_px: NDArray, scores: NDArray) -> Proposals:
        return Proposals(boxes_px / np.tile(self.default_wh, 2), scores)

    def _listed(self, boxes_px: NDArray, scores: NDArray, classes: NDArray) -> Proposals:
        """From an export that has already chosen each box's class."""
        chosen = classes.round()[:, None] == np.arange(len(self.class_names))
        return self._proposals(boxes_px, scores[:, None] * chosen)


class Yolo(_Export):
    image = ImageInput("images", antialias=False)

    def __init__(self, name: str, path: Path) -> None:
        super().__init__(name, path, self.image.name)
        about = self._metadata
        if "names" not in about or about.get("task", "detect") != "detect":
            raise ModelError(f"{path} is not a YOLO detection export that names its classes")
        if about.get("head") == "RTDETRDecoder":
            raise ModelError(f"{path}: load RT-DETR from its transformers checkpoint")
        names = ast.literal_eval(about["names"])
        self.class_names = [str(names[index]) for index in range(len(names))]
        stated = self._inputs[self.image.name].shape[2:]
        height, width = stated if min(stated) > 0 else ast.literal_eval(about["imgsz"])
        self.default_wh = (width, height)
        with_nms = ast.literal_eval(about.get("args", "{}")).get("nms")
        self._chooses_classes = with_nms or about.get("end2end") == "True"

    def pad(self, rgb: Pixels) -> Pixels:
        (height, width), aspect = rgb.shape[:2], self.default_wh[0] / self.default_wh[1]
        below, right = (
            max(round(width / aspect) - height, 0),
            max(round(height * aspect) - width, 0),
        )
        padded = cv2.copyMakeBorder(
            rgb, 0, below, 0, right, cv2.BORDER_CONSTANT, value=LETTERBOX_GREY
        )
        return np.asarray(padded)

    def decode(self, outputs: Tensors) -> list[Proposals]:
        return [self._decode_one(table) for table in outputs[self._outputs[0]]]

    def _decode_one(self, table: NDArray) -> Proposals:
        classes = len(self.class_names)
        if not self._chooses_classes and len(table) == 4 + classes:  # YOLOv8 and YOLO11
            return self._proposals(corners(table[:4].T), table[4:].T)
        if not self._chooses_classes and table.shape[1] == 5 + classes:  # YOLOv5
            return self._proposals(corners(table[:, :4]), table[:, 4:5] * table[:, 5:])
        if table.shape[1] == 6:  # YOLOv10, YOLO26, and any export with `nms=True`
            return self._listed(table[:, :4], table[:, 4], table[:, 5])
        raise ModelError(f"{self.name}: an output of {table.shape} does not fit {classes} classes")


class PpYoloE(_Export):
    def __init__(self, name: str, path: Path, config_path: Path) -> None:
        super().__init__(name, path, "image")
        config = yaml.safe_load(config_path.read_bytes())
        steps = {step["type"]: step for step in config["Preprocess"]}
        resize, normalise = steps["Resize"], steps["NormalizeImage"]
        if resize["keep_ratio"] or set(self._inputs) != {"image", "scale_factor"}:
            raise ModelError(f"{path} is not PP-YOLOE exported with its post-processing")
        self.class_names = [str(label) for label in config["label_list"]]
        self.default_wh = (resize["target_size"][1], resize["target_size"][0])
        mean, std = np.zeros(3), np.ones(3)
        if normalise.get("norm_type", "mean_std") == "mean_std":
            mean, std = np.array(normalise["mean"]), np.array(normalise["std"])
        full_scale = 1 if normalise.get("is_scale", True) else 255
        self.image = ImageInput(
            "image",
            tuple((mean / full_scale).tolist()),
            tuple((std / full_scale).tolist()),
            antialias=False,
        )
        self.max_batch = 1  # Paddle2ONNX's NMS takes no more.

    def other_inputs(self, batch: int) -> dict[str, np.ndarray]:
        return {"scale_factor": np.ones((batch, 2), np.float32)}  # Leaves boxes in input pixels.

    def profiles(self, size: int) -> dict[str, Profile]:
        return {**super().profiles(size), "scale_factor": Profile((1, 2), (1, 2), (1, 2))}

    def decode(self, outputs: Tensors) -> list[Proposals]:
        first = outputs[self._outputs[0]]
        if first.ndim == 3:  # Exported with `exclude_nms=True`: boxes, then scores by class.
            return [self._proposals(first[0], outputs[self._outputs[1]][0].T)]
        return [self._listed(first[:, 2:], first[:, 1], first[:, 0])]
