"""The one path from a photo or a camera frame to a `Diagnosis`."""

import math
import os
import threading
from time import perf_counter

import cv2
import numpy as np

from cottonscout.backends import Outputs, load_network
from cottonscout.bundle import Bundle
from cottonscout.diagnosis import Diagnosis
from cottonscout.errors import BundleError, PhotoError
from cottonscout.manifest import TierName
from cottonscout.masks import leaf_share, mask_from_logits, severity_percent
from cottonscout.photos import Pixels, read_photo
from cottonscout.preprocess import WHOLE_FRAME, Region, leaf_region, network_input
from cottonscout.quality import measure_quality
from cottonscout.verdict import Evidence, decide, softmax

MAX_DEFAULT_THREADS = 4


class Diagnoser:
    """One tier of one bundle, loaded. Threads may share it; their frames run one at a time."""

    def __init__(
        self,
        model: Bundle | str | os.PathLike[str] | None = None,
        tier: TierName | None = None,
        threads: int | None = None,
        backend: str | None = None,
    ) -> None:
        self.bundle = model if isinstance(model, Bundle) else Bundle.open(model)
        manifest = self.bundle.manifest
        self.tier = tier or manifest.best_tier
        if self.tier not in manifest.tiers:
            raise BundleError(
                f"bundle {self.bundle.folder} has no tier {self.tier}, only {' and '.join(manifest.tiers)}"
            )
        self.threads = threads or default_threads()
        self.spec = manifest.tiers[self.tier]
        self._network = load_network(self.bundle, self.tier, self.threads, backend)
        self.backend = self._network.backend
        locator = self.spec.locator
        self.locator = Diagnoser(self.bundle, locator, self.threads, backend) if locator else None
        """The cheaper tier that finds the leaf for this one. It can diagnose too, at no cost in memory."""
        self._model_id = self.bundle.id
        self._class_names = manifest.class_names
        self._lock = threading.RLock()

    def read(self, path: str | os.PathLike[str]) -> Pixels:
        """Decode a photo at no more resolution than this tier can use."""
        return read_photo(path, self.spec.input_size * (3 if self.locator else 2))

    def diagnose(self, photo: str | os.PathLike[str] | Pixels, source: str | None = None) -> Diagnosis:
        """Diagnose a file, or an array of height x width x 3 bytes in RGB order."""
        if isinstance(photo, str | os.PathLike):
            source = source or os.fspath(photo)
            photo = self.read(photo)
        # Waiting for another thread's frame is no part of this one's latency.
        with self._lock:
            return self._diagnose(_checked(photo), source)

    def _diagnose(self, frame: Pixels, source: str | None) -> Diagnosis:
        start = perf_counter()
        region = self.locator.locate(frame) if self.locator else WHOLE_FRAME
        located = perf_counter()
        image = network_input(frame, self.spec.input_size, region)
        prepared = perf_counter()
        outputs = self._run_with_locator(image)
        ran = perf_counter()

        probabilities = self._calibrated(outputs)
        top = probabilities.index(max(probabilities))
        info = self.bundle.manifest.classes[top]
        mask = _frame_mask(outputs, region)
        evidence = Evidence(
            probabilities[top],
            info.healthy,
            measure_quality(image),
            None if mask is None else leaf_share(mask),
            (1 + math.tanh(outputs["presence"].item() / 2)) / 2 if "presence" in outputs else None,
            outputs["familiarity"].item(top) if "familiarity" in outputs else None,
        )
        verdict, reason = decide(evidence, self.spec.calibration)
        severity = None
        if mask is not None and verdict == "diagnosed":
            severity = 0.0 if info.healthy else severity_percent(mask) if info.area_severity else None
        end = perf_counter()

        return Diagnosis(
            verdict=verdict,
            probabilities=dict(zip(self._class_names, probabilities, strict=True)),
            severity_percent=severity,
            tier=self.tier,
            model=self._model_id,
            latency_ms=1e3 * (end - start),
            source=source,
            reason=reason,
            sharpness=evidence.quality.sharpness,
            presence=evidence.presence,
            familiarity=evidence.familiarity,
            region=region,
            stages_ms={
                "locate": 1e3 * (located - start),
                "prepare": 1e3 * (prepared - located),
                "network": 1e3 * (ran - prepared),
                "interpret": 1e3 * (end - ran),
            },
            mask=mask,
        )

    def locate(self, frame: Pixels) -> Region:
        """The region of the frame that holds the leaf."""
        mask = _frame_mask(self._run(network_input(frame, self.spec.input_size)), WHOLE_FRAME)
        return WHOLE_FRAME if mask is None else leaf_region(mask)

    def probabilities(self, image: Pixels) -> list[float]:
        """Class probabilities alone, for an image that `network_input` has prepared."""
        return self._calibrated(self._run_with_locator(image))

    def _run_with_locator(self, image: Pixels) -> Outputs:
        outputs, share = self._run(image), self.spec.calibration.locator_share
        if self.locator and share:
            second = self.locator._run(network_input(image, self.locator.spec.input_size))
            outputs["logits"] = outputs["logits"] + np.float32(share) * (second["logits"] - outputs["logits"])
        return outputs

    def _run(self, image: Pixels) -> Outputs:
        try:
            with self._lock:
                outputs = self._network.run(image)
        except ValueError as error:
            raise self._mismatch(f"input of {self.spec.input_size} pixels") from error
        if "logits" not in outputs or outputs["logits"].shape != (len(self._class_names),):
            raise self._mismatch(f"{len(self._class_names)} classes")
        return outputs

    def _mismatch(self, what: str) -> BundleError:
        return BundleError(
            f"bundle {self.bundle.folder} is damaged: its {self.tier} model lacks the manifest's {what}"
        )

    def _calibrated(self, outputs: Outputs) -> list[float]:
        logits = outputs["logits"].tolist()
        if not math.isfinite(sum(logits)):  # NaN is below no bar, so it would pass for a confident answer.
            raise BundleError(
                f"bundle {self.bundle.folder} is damaged: its {self.tier} model's answers are not numbers"
            )
        return softmax(logits, self.spec.calibration.temperature)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_threads() -> int:
    return min(available_cores(), MAX_DEFAULT_THREADS)


def _checked(frame: object) -> Pixels:
    if not isinstance(frame, np.ndarray):
        raise PhotoError(
            f"a photo must be a path or an array of height x width x 3, not {type(frame).__name__}"
        )
    if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or not frame.size:
        raise PhotoError(f"a frame must be height x width x 3 of uint8, not {frame.shape} of {frame.dtype}")
    return frame


def _frame_mask(outputs: Outputs, region: Region) -> Pixels | None:
    """The network's mask of a region, set in its place in the whole frame."""
    if "mask" not in outputs:
        return None
    logits = outputs["mask"]
    if region == WHOLE_FRAME:
        return mask_from_logits(logits)
    height = round(logits.shape[0] / (region.bottom - region.top))
    width = round(logits.shape[1] / (region.right - region.left))
    whole = np.zeros((height, width), np.uint8)
    part = whole[region.slices(whole.shape)]
    part[:] = mask_from_logits(np.asarray(cv2.resize(logits, part.shape[::-1]), np.float32))
    return whole
