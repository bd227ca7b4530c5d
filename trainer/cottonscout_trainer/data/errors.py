"""What is said about data that cannot be used."""

from collections.abc import Iterable

from cottonscout.errors import CottonscoutError


class DataError(CottonscoutError):
    """Labelled photos cannot be read, or cannot be trained on as they are."""


def some(items: Iterable[object], most: int = 5) -> str:
    """A list for a message: its first few items, and how many more there are."""
    texts = [str(item) for item in items]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")
