"""The result of one check."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "fault"]
    """With a warning, the app works and something is lacking."""
    detail: str
    remedy: str = ""
