"""The one rule for every stored format: a file from a newer cottonscout is refused unread."""

from typing import TypeVar

import msgspec

from cottonscout.errors import CottonscoutError

Stored = TypeVar("Stored")


class _Header(msgspec.Struct):
    format: int


def check_format(what: str, version: int, newest: int, error: type[CottonscoutError]) -> None:
    if version > newest:
        raise error(
            f"{what} has format {version}, and this cottonscout reads up to {newest}: upgrade cottonscout"
        )


def decode_versioned(
    text: str, kind: type[Stored], what: str, newest: int, error: type[CottonscoutError]
) -> Stored:
    """Decode JSON, whose `format` is read first: the rest of a newer file would only look damaged."""
    check_format(what, msgspec.json.decode(text, type=_Header).format, newest, error)
    return msgspec.json.decode(text, type=kind)
