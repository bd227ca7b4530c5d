"""The names of fields and scouts, as people type them."""

import unicodedata

from cottonscout.logbook.database import LogError
from cottonscout.logbook.records import MAX_NAME
from cottonscout.text import one_line, storable


def clean_name(name: str) -> str:
    name = one_line(unicodedata.normalize("NFC", storable(name)))
    if len(name) > MAX_NAME:
        raise LogError(f"a name can have {MAX_NAME} characters at most, not {len(name)}")
    return name


def name_key(name: str) -> str:
    """What names that differ only in case, spacing or encoding have in common."""
    return one_line(unicodedata.normalize("NFC", storable(name))).casefold()
