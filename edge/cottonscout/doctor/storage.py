"""Whether records can be saved."""

import shutil
import tempfile

from cottonscout.doctor.finding import Finding
from cottonscout.errors import CottonscoutError
from cottonscout.home import home
from cottonscout.logbook.book import Logbook, log_path

LOW_BYTES, FULL_BYTES = 1e9, 50e6


def check_disk() -> Finding:
    folder = home()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        free = shutil.disk_usage(folder).free
        if free >= FULL_BYTES:
            tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        remedy = "Make the folder writable, or set COTTONSCOUT_HOME to one that is."
        return Finding("disk", "fault", f"cannot write in {folder}: {error.strerror}", remedy)
    detail = f"{free / 1e9:.2f} GB free in {folder}"
    if free >= LOW_BYTES:
        return Finding("disk", "ok", detail)
    remedy = "Free some space, or set COTTONSCOUT_HOME to a folder on a larger disk."
    return Finding("disk", "warning" if free >= FULL_BYTES else "fault", detail, remedy)


def check_log() -> Finding:
    try:
        if not log_path().is_file():
            return Finding("log", "ok", "no records yet")
        with Logbook() as book:
            ((verdict,),) = book.tables.run("PRAGMA quick_check(1)")
            if verdict != "ok":
                raise book.tables.damaged(" ".join(verdict.split()))
            return Finding("log", "ok", f"{book.count()} records")
    except (CottonscoutError, OSError) as error:
        return Finding("log", "fault", "cannot be used", str(error))
