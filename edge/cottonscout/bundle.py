"""A bundle on disk: a manifest and the model files whose checksums it holds."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import msgspec

import cottonscout_models
from cottonscout.drafts import replacing
from cottonscout.errors import BundleError
from cottonscout.manifest import FORMAT, Manifest, ModelFile
from cottonscout.versions import decode_versioned

MANIFEST_NAME = "manifest.json"
MAX_MANIFEST_BYTES = 16 << 20


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: str | os.PathLike[str] | None = None) -> "Bundle":
        """Read the bundle in `folder`, or the shipped one."""
        folder = cottonscout_models.BUNDLE if folder is None else Path(folder)
        path = folder / MANIFEST_NAME
        if not path.is_file():
            raise BundleError(f"{folder} is not a model bundle: it has no {MANIFEST_NAME}")
        if path.stat().st_size > MAX_MANIFEST_BYTES:
            raise BundleError(f"bundle {folder}: {MANIFEST_NAME} is over {MAX_MANIFEST_BYTES >> 20} MB")
        try:
            text = _inside(folder, MANIFEST_NAME).read_text(encoding="utf-8-sig")
            return cls(folder, decode_versioned(text, Manifest, f"bundle {folder}", FORMAT, BundleError))
        except (OSError, UnicodeError, RecursionError, msgspec.DecodeError) as error:
            raise BundleError(f"bundle {folder} is damaged: {MANIFEST_NAME}: {error}") from error

    def save(self) -> None:
        """Write the manifest, in one step, so that an interruption leaves the old one whole."""
        with replacing(self.folder / MANIFEST_NAME) as draft:
            draft.write_bytes(msgspec.json.format(msgspec.json.encode(self.manifest)) + b"\n")

    @property
    def id(self) -> str:
        """The name and a digest of the weights. Adding another format to the bundle keeps it."""
        sums = "".join(tier.files[0].sha256 for _, tier in sorted(self.manifest.tiers.items()))
        return f"{self.manifest.name}@{hashlib.sha256(sums.encode()).hexdigest()[:8]}"

    def inside(self, name: str) -> Path:
        """Where a file or package of the bundle is, provided that no part of it leads out of the folder."""
        return _inside(self.folder, name)

    def verified_path(self, file: ModelFile) -> Path:
        """Where a model file is, once it is known to be inside the bundle and intact."""
        damaged = f"bundle {self.folder} is damaged: {file.path}"
        try:
            path = self.inside(file.path)
            if not (path.is_file() or path.is_dir()):
                raise BundleError(f"{damaged} is missing")
            if checksum(path) != file.sha256:
                raise BundleError(f"{damaged} does not match its checksum; copy the bundle again")
        except (OSError, ValueError) as error:
            raise BundleError(f"{damaged}: {error}") from error
        return path


def checksum(path: Path) -> str:
    """SHA-256 of a file, or of a folder's files one after another in name order."""
    digest = hashlib.sha256()
    for part in _files_of(path):
        with part.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def _inside(folder: Path, name: str) -> Path:
    def within(part: Path) -> bool:
        return part.resolve().is_relative_to(folder.resolve())

    path = folder / name
    if not (within(path) and all(map(within, _files_of(path)))):
        raise BundleError(f"bundle {folder} is damaged: {name} points outside the bundle")
    return path


def _files_of(path: Path) -> list[Path]:
    # Not hidden files: macOS adds `._*` ones to a package that is carried on a memory stick.
    return sorted(part for part in path.rglob("[!.]*") if part.is_file()) if path.is_dir() else [path]
