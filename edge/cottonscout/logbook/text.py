"""Names and notes, as people type them."""

import unicodedata

from cottonscout.logbook.database import LogError
from cottonscout.logbook.records import MAX_NAME

_CONTROLS = dict.fromkeys([*range(32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], " ")


def storable(text: str) -> str:
    """Replace the bytes of a path or an argument that are not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def one_line(text: str) -> str:
    """The text without line breaks, or anything else that a terminal would act on."""
    return " ".join(text.translate(_CONTROLS).split())


def clean_name(name: str) -> str:
    name = one_line(unicodedata.normalize("NFC", storable(name)))
    if len(name) > MAX_NAME:
        raise LogError(f"a name can have {MAX_NAME} characters at most, not {len(name)}")
    return name


def name_key(name: str) -> str:
    """What names that differ only in case, spacing or encoding have in common."""
    return one_line(unicodedata.normalize("NFC", storable(name))).casefold()
