"""A second process for test_durability: it copies the log's first record under new ids."""

import json
import os
import random
import signal
import sys
import time
import uuid
from pathlib import Path

from msgspec.structs import replace

from cottonscout.bundle import Bundle
from cottonscout.logbook import Entry, Logbook, LogError
from cottonscout.logbook.book import log_path

NOBODY = 65534
bundle = Bundle.open(sys.argv[2])
with Logbook() as source:
    first = next(source.records())


def save(log):
    record_id = uuid.uuid4()
    entry = Entry(replace(first, id=str(record_id), walk=None), record_id.bytes * 4000, record_id.bytes)
    return log.add([entry], bundle, "North")[0].id


def write_many(count):
    with Logbook() as log:
        for _ in range(count):
            os.write(1, f"{save(log)}\n".encode())


def kills():
    """Prints each id once it is saved, and `torn` for each kill that came in the middle of a commit."""
    chance = random.Random(0)
    for _ in range(200):
        wait, ready = os.pipe()
        if not (child := os.fork()):
            write_many(1)
            os.write(ready, b".")
            write_many(10**9)
        os.close(ready)
        assert os.read(wait, 1)
        time.sleep(chance.uniform(0, 0.01))
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        os.close(wait)
        if Path(f"{log_path()}-journal").exists():
            os.write(1, b"torn\n")


def until_refused(folder):
    saved = []
    try:
        with Logbook(folder) as log:
            while len(saved) < 100:
                saved.append(save(log))
    except LogError as error:
        with Logbook(folder) as log:
            kept = [log.entry(record).record.id for record in log.records()]
        print(json.dumps({"error": str(error), "saved": saved, "kept": kept}))


def as_nobody(folder):
    if os.geteuid() == 0:  # Permissions do not bind root.
        os.setuid(NOBODY)
    until_refused(folder)


jobs = {"kills": kills, "many": lambda: write_many(30), "fill": until_refused, "read_only": as_nobody}
jobs[sys.argv[1]](*sys.argv[3:])
