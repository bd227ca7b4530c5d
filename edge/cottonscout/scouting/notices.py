"""What a session tells the person scouting."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Notice:
    text: str
    tone: Literal["aside", "plain", "good", "fault"] = "plain"
    """An aside is not worth hiding a fault for."""
    chime: bool = False
    """For a scout who is not looking at the screen."""
