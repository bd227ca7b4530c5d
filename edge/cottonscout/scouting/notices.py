"""What a session tells the person scouting."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Notice:
    text: str
    tone: Literal["plain", "good", "fault"] = "plain"
