"""SCRFD: faces, each with its eyes, nose and the corners of its mouth."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from piculet_ros.runtime.model import OnnxModel, Profile
from piculet_ros.runtime.preprocess import ImageInput, load_for_images
from piculet_ros.scene.facts import Box
from piculet_ros.scene.frame import Pixels
from piculet_ros.specialists.faces.models import FaceModels
from piculet_ros.specialists.faces.probe import drawn_face

LONG_SIDE_PX = 640
STRIDES_PX = (8, 16, 32, 64, 128)
MIN_SCORE = 0.5
SAME_FACE_IOU = 0.4


@dataclass(frozen=True)
class Face:
    box_xyxy: Box
    score: float
    landmarks: NDArray[np.float64]
    """5 x 2, in the picture's pixels."""


class FaceFinder:
    def __init__(self, models: FaceModels, backend: str) -> None:
        path, outline = models.scrfd()
        self.name = path.stem
        names = [output.name for output in outline.outputs]
        levels = len(names) // 3
        self._outputs = {STRIDES_PX[level]: names[level::levels] for level in range(levels)}
        height, width = outline.inputs[0].shape[2:]
        self._size_wh = size_wh = width or LONG_SIDE_PX, height or LONG_SIDE_PX
        image = ImageInput(outline.inputs[0].name, (0.5,) * 3, (128 / 255,) * 3)
        shape = (1, 3, *size_wh[::-1])
        model = OnnxModel(
            "face-finder",
            path,
            probe=lambda: {image.name: image.tensor([drawn_face()], size_wh)},
            profiles={image.name: Profile(shape, shape, shape)},
        )
        self._session = load_for_images(model, image, backend)

    def find(self, rgb: Pixels) -> list[Face]:
        """The surest first."""
        canvas, scale = self._letterbox(rgb)
        outputs = self._session.run([canvas], self._size_wh)
        levels = [
            self._decode(stride, *(outputs[name] for name in names))
            for stride, names in self._outputs.items()
        ]
        scores, points = (np.concatenate(part) for part in zip(*levels, strict=True))
        points /= scale
        corners = points[:, :2].clip(0, rgb.shape[1::-1])
        xywh = np.c_[corners[:, 0], corners[:, 1] - corners[:, 0]]
        return [
            Face(tuple(corners[index].ravel().tolist()), float(scores[index]), points[index, 2:])
            for index in cv2.dnn.NMSBoxes(xywh.tolist(), scores.tolist(), 0, SAME_FACE_IOU)
        ]

    def _letterbox(self, rgb: Pixels) -> tuple[Pixels, float]:
        # Never enlarged: a close crop of a face would outgrow the model's largest anchors.
        scale = min(1.0, *np.divide(self._size_wh, rgb.shape[1::-1]))
        width, height = (max(math.floor(side * scale), 1) for side in rgb.shape[1::-1])
        canvas = np.zeros((*self._size_wh[::-1], 3), np.uint8)
        canvas[:height, :width] = cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA)
        return canvas, scale

    def _decode(
        self, stride: int, scores: np.ndarray, sides: np.ndarray, landmarks: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each likely face's score, and its two corners and five landmarks as 7 x 2."""
        columns, rows = (side // stride for side in self._size_wh)
        likely = np.flatnonzero(scores >= MIN_SCORE)
        y, x = np.divmod(likely // (scores.size // (rows * columns)), columns)
        to_corners = sides.reshape(-1, 2, 2)[likely] * [[-1], [1]]
        offsets = np.concatenate([to_corners, landmarks.reshape(-1, 5, 2)[likely]], axis=1)
        return scores.ravel()[likely], (np.c_[x, y][:, None] + offsets) * stride
