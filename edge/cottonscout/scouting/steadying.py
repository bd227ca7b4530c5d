"""One calm verdict out of the flickering verdicts of successive frames."""

import statistics
from collections import Counter, deque
from dataclasses import replace

from cottonscout.diagnosis import Diagnosis, Reason, Verdict

WINDOW_S = 1.0
MIN_FRAMES = 3
"""Kept however old, so that a slow device is steadied too."""
TAKE_OVER, HOLD = 0.6, 0.4
"""The share of frames that an answer needs to be shown, and to stay."""

Answer = tuple[Verdict, Reason | None, str | None]
_DISPUTED: Answer = ("unsure", "low_confidence", None)


def shows_leaf(diagnosis: Diagnosis) -> bool:
    return diagnosis.verdict in ("diagnosed", "unsure")


class Steadier:
    """Steadies the frames of one scene. A new scene gets a new one."""

    def __init__(self) -> None:
        self._frames: deque[tuple[float, Diagnosis]] = deque()
        self._shown: Answer | None = None

    def add(self, diagnosis: Diagnosis, now: float) -> Diagnosis:
        """The newest frame's mask and timing, with the verdict and figures of the last second."""
        self._frames.append((now, diagnosis))
        while len(self._frames) > MIN_FRAMES and self._frames[0][0] < now - WINDOW_S:
            self._frames.popleft()
        frames = [frame for _, frame in self._frames]
        leaves = [frame for frame in frames if shows_leaf(frame)] or frames
        probabilities = {
            name: sum(frame.probabilities[name] for frame in leaves) / len(leaves)
            for name in diagnosis.probabilities
        }
        self._shown = verdict, reason, label = self._elect(frames)
        if label and label != max(probabilities, key=probabilities.__getitem__):
            verdict, reason, label = _DISPUTED
        severities = [
            frame.severity_percent
            for frame in frames
            if label and frame.label == label and frame.severity_percent is not None
        ]
        return replace(
            diagnosis,
            verdict=verdict,
            reason=reason,
            probabilities=probabilities,
            severity_percent=statistics.median(severities) if severities else None,
        )

    def _elect(self, frames: list[Diagnosis]) -> Answer:
        votes: Counter[Answer] = Counter((frame.verdict, frame.reason, frame.label) for frame in frames)
        leader, count = votes.most_common(1)[0]
        if count >= TAKE_OVER * len(frames):
            return leader
        if self._shown and votes[self._shown] >= HOLD * len(frames):
            return self._shown
        refusals = Counter({answer: n for answer, n in votes.items() if answer[0] in ("retake", "not_crop")})
        return refusals.most_common(1)[0][0] if 2 * refusals.total() > len(frames) else _DISPUTED
