"""Reading TOML: any file, and a recipe's settings."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec

from cottonscout.errors import CottonscoutError

MAX_MEGABYTES = 4

SettingsT = TypeVar("SettingsT", bound=msgspec.Struct)


class TomlError(CottonscoutError):
    """A TOML file cannot be read, or holds what it should not."""


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_MEGABYTES << 20:
            raise TomlError(f"{path} is over the limit of {MAX_MEGABYTES} MB for a TOML file")
        return msgspec.toml.decode(path.read_text(encoding="utf-8-sig"))
    except UnicodeError as error:
        raise TomlError(f"{path} is not UTF-8 text: save it as UTF-8") from error
    except OSError as error:
        raise TomlError(f"{path}: {error.strerror}") from error
    except msgspec.DecodeError as error:
        raise TomlError(f"{path} is not valid TOML: {error}") from error


def read_settings(path: Path, defaults: SettingsT) -> SettingsT:
    """The defaults, with whatever the file sets in their place."""
    try:
        return msgspec.convert(_overlaid(msgspec.to_builtins(defaults), read_toml(path)), type(defaults))
    except (KeyError, msgspec.ValidationError) as error:
        raise TomlError(f"{path}: {error.args[0]}") from error


def _overlaid(defaults: dict[str, Any], changes: dict[str, Any], within: str = "") -> dict[str, Any]:
    merged = dict(defaults)
    for key, value in changes.items():
        if key not in defaults:
            raise KeyError(f"there is no setting {within}{key}; there are {', '.join(defaults)}")
        nested = isinstance(value, dict) and isinstance(defaults[key], dict) and defaults[key]
        merged[key] = _overlaid(defaults[key], value, f"{within}{key}.") if nested else value
    return merged
