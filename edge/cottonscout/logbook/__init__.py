"""The log of leaves. Importing it loads neither numpy nor OpenCV; `logbook.entries` does."""

from cottonscout.logbook.book import Logbook
from cottonscout.logbook.database import LogError
from cottonscout.logbook.records import Entry, Kind, Record
from cottonscout.logbook.walks import Walk

__all__ = ["Entry", "Kind", "LogError", "Logbook", "Record", "Walk"]
