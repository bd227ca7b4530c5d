"""Why a leaf got its class: LIME over the leaf's superpixels."""

from cottonscout.explain.explainer import CancelledError, Explainer
from cottonscout.explain.explanation import Explanation
from cottonscout.explain.overlay import AGAINST, FOR, overlay, overlay_sheet

__all__ = [
    "AGAINST",
    "FOR",
    "CancelledError",
    "Explainer",
    "Explanation",
    "overlay",
    "overlay_sheet",
]
