"""The numbers that were fitted to one set of weights, whatever name it is loaded under."""

from __future__ import annotations

import json
import logging
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from piculet_ros.errors import ModelError
from piculet_ros.runtime.cache import digest
from piculet_ros.specialists.detector.calibration import Calibration

log = logging.getLogger(__name__)

VERSION = 1
FIT_FILE = "piculet_fit.json"
SHIPPED = Path(__file__).with_name("fits")


@dataclass(frozen=True)
class Fit:
    weights_sha256: str
    calibration: Calibration | None = None
    int8_ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    """For DETR, what the backbone's stages and the encoder's feed-forward layers read.

    The stem stays float: faint detail rides on large offsets there, and rounding it costs as much
    accuracy as all the rest together.
    """

    @classmethod
    def find(cls, weights: Path) -> Fit:
        """The fit beside the weights, or else a shipped one, or else an empty one."""
        sha256 = digest(weights)
        for path in (*weights.parent.glob(FIT_FILE), *sorted(SHIPPED.glob("*.json"))):
            if (fit := cls.read(path)).weights_sha256 == sha256:
                return fit
            if path.parent != SHIPPED:
                log.warning("%s was fitted to other weights, so it is not used", path)
        return cls(sha256)

    @classmethod
    def read(cls, path: Path) -> Fit:
        try:
            saved = json.loads(path.read_bytes())
            if saved["version"] != VERSION:
                raise ModelError(f"{path} has version {saved['version']}; this reads {VERSION}")
            weights = {name: float(value) for name, value in saved["calibration"].items()}
            ranges = {name: (low, high) for name, (low, high) in saved["int8_ranges"].items()}
            return cls(saved["weights_sha256"], Calibration(**weights), ranges)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ModelError(f"{path} is not a detector's fit: {error!r}") from error

    def write(self, path: Path) -> None:
        text = json.dumps({"version": VERSION, **asdict(self)}, indent=1)
        path.write_text(re.sub(r"\[\s+(\S+)\s+(\S+)\s+\]", r"[\1 \2]", text) + "\n")
