"""Reading an archive that anybody may have made. Nothing in it is unpacked to the disk."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from cottonscout.exports.archive import INDEX_NAME, MASK_NAME, PHOTO_NAME, RECORDS_NAME, Index, picture_fault
from cottonscout.logbook.database import FORMAT, LogError
from cottonscout.logbook.records import Entry, Record
from cottonscout.text import one_line
from cottonscout.versions import decode_versioned

MAX_INDEX_BYTES = 64 << 20
MAX_RECORD_BYTES = 1 << 20
MAX_PICTURE_BYTES = 16 << 20
MAX_EXPANSION = 100

# Only these two methods unpack in bounded steps, and zip programs use no others by default.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    msgspec.DecodeError,
    EOFError,
    RuntimeError,
    ValueError,
    OverflowError,
)


class ArchiveReader:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._explained():
            self._zip = zipfile.ZipFile(path)
            try:
                self._read_index()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._zip.close()

    def _read_index(self) -> None:
        members = self._zip.infolist()
        if (
            sum(member.file_size for member in members)
            > MAX_INDEX_BYTES + MAX_EXPANSION * self.path.stat().st_size
        ):
            raise ValueError(f"it would unpack to over {MAX_EXPANSION} times its size")
        if any(member.compress_type not in _METHODS for member in members):
            raise ValueError("it uses a compression other than deflate")
        # Unpacking an archive and zipping the folder again puts everything one level down.
        found = [member.filename for member in members if f"/{member.filename}".endswith(f"/{INDEX_NAME}")]
        if len(found) != 1:
            raise ValueError(f"it must hold one {INDEX_NAME}, as `log export --format archive` writes")
        self._folder = found[0].removesuffix(INDEX_NAME)
        text = self._read(INDEX_NAME, MAX_INDEX_BYTES).decode("utf-8-sig")
        self.index = decode_versioned(text, Index, f"the archive {self.path}", FORMAT, LogError)

    def records(self) -> Iterator[Record]:
        legs, models = {leg.id for leg in self.index.legs}, {model.id for model in self.index.models}
        decode, count = msgspec.json.Decoder(Record).decode, 0
        with self._explained(), self._zip.open(self._member(RECORDS_NAME)) as member:
            lines = io.TextIOWrapper(member, encoding="utf-8-sig")
            for line in filter(str.strip, iter(lambda: lines.readline(MAX_RECORD_BYTES), "")):
                count += 1
                with self._explained(f"record {count} of {RECORDS_NAME}: "):
                    if len(line) == MAX_RECORD_BYTES:
                        raise ValueError(f"over {MAX_RECORD_BYTES >> 20} MB")
                    record = decode(line)
                    if record.answer.model not in models or (record.walk and record.walk not in legs):
                        raise ValueError(f"its walk or model is not in {INDEX_NAME}")
                yield record
            if count != self.index.records:
                raise ValueError(f"it lists {self.index.records} records and holds {count}")

    def entry(self, record: Record) -> Entry:
        with self._explained():
            photo, mask = PHOTO_NAME.format(record.id), MASK_NAME.format(record.id)
            has_mask = self._folder + mask in self._zip.NameToInfo
            return Entry(record, self._read(photo), self._read(mask) if has_mask else None)

    def check(self, record: Record) -> None:
        """Refuse pictures that are not what the log would have stored."""
        with self._explained(f"record {record.id}: "):
            if fault := picture_fault(self.entry(record)):
                raise ValueError(fault)

    def _member(self, name: str) -> zipfile.ZipInfo:
        try:
            return self._zip.getinfo(self._folder + name)
        except KeyError:
            raise ValueError(f"{name} is missing") from None

    def _read(self, name: str, limit: int = MAX_PICTURE_BYTES) -> bytes:
        member = self._member(name)
        if member.file_size > limit:
            raise ValueError(f"{name} is over {limit >> 20} MB")
        with self._zip.open(member) as stream:
            return stream.read(member.file_size + 1)

    @contextmanager
    def _explained(self, where: str = "") -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise LogError(f"{self.path} cannot be read: {error.strerror}") from error
        except _FAULTS as error:
            cause = one_line(str(error))[:300]  # It may quote the archive.
            raise LogError(f"{self.path} is not a sound archive of a log: {where}{cause}") from error
