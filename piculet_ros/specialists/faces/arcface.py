"""ArcFace: a face as a unit vector, which points much the same way in all of a person's photos."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import NDArray

from piculet_ros.runtime.cache import digest
from piculet_ros.runtime.model import OnnxModel, Profile
from piculet_ros.runtime.preprocess import ImageInput, load_for_images
from piculet_ros.scene.frame import Pixels
from piculet_ros.specialists.faces.models import FACE_PX, FaceModels
from piculet_ros.specialists.faces.probe import drawn_face
from piculet_ros.specialists.faces.scrfd import Face

TEMPLATE = np.array(
    [38.29 + 51.70j, 73.53 + 51.50j, 56.03 + 71.74j, 41.55 + 92.37j, 70.73 + 92.20j]
)
"""Where the model was trained to see the eyes, the nose and the mouth's corners, as x + iy."""
MIN_EYE_DISTANCE_PX = 14
"""In a face that is smaller or in profile, too little shows to tell people apart."""


class FaceEmbedder:
    def __init__(self, models: FaceModels, backend: str) -> None:
        path, outline = models.arcface()
        self.identity = digest(path)
        # Models converted from MXNet begin by normalising the raw pixels themselves.
        takes_raw = {"Sub", "Mul"} <= set(outline.first_operators)
        mean, std = (0.0, 1 / 255) if takes_raw else (0.5, 0.5)
        image = ImageInput(outline.inputs[0].name, (mean, mean, mean), (std, std, std))
        shape = (1, 3, FACE_PX, FACE_PX)
        model = OnnxModel(
            "face-embedder",
            path,
            probe=lambda: {image.name: image.tensor([drawn_face()], (FACE_PX, FACE_PX))},
            profiles={image.name: Profile(shape, shape, shape)},
        )
        self._session = load_for_images(model, image, backend)

    def embed(self, rgb: Pixels, face: Face) -> NDArray[np.float32] | None:
        """None if the face is too small, or turned too far away, to be known."""
        points = face.landmarks @ (1, 1j)
        if abs(points[1] - points[0]) < MIN_EYE_DISTANCE_PX:
            return None
        # Over complex numbers a straight-line fit is the least-squares similarity transform.
        turn, shift = np.polyfit(points, TEMPLATE, 1)
        matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
        aligned = cv2.warpAffine(rgb, matrix, (FACE_PX, FACE_PX)).astype(np.uint8)
        (output,) = self._session.run([aligned], (FACE_PX, FACE_PX)).values()
        return output[0] / np.linalg.norm(output[0])
