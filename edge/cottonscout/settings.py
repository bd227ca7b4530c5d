"""The user's `settings.toml`."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from cottonscout.drafts import replacing
from cottonscout.errors import CottonscoutError
from cottonscout.home import home

MAX_SETTINGS_BYTES = 1 << 20


class SettingsError(CottonscoutError):
    """The settings file cannot be used."""


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    scout: Annotated[str, Meta(max_length=100)] = ""
    """The name that goes on each record."""
    grades: Annotated[tuple[float, ...], Meta(min_length=1, max_length=20)] = (5.0, 20.0, 40.0)
    """The severity, in percent, at which each grade from 1 ends. Above the last is the highest grade."""
    gpsd_host: str = "127.0.0.1"
    gpsd_port: Annotated[int, Meta(ge=0, le=65535)] = 2947
    """0 leaves gpsd alone."""
    camera: str | int = "auto"
    frame_budget_ms: Annotated[float, Meta(gt=0, le=60_000)] = 50.0
    capture_budget_ms: Annotated[float, Meta(gt=0, le=60_000)] = 1000.0
    theme: Literal["dark", "sunlight"] = "dark"

    def __post_init__(self) -> None:
        if not all(low < high for low, high in pairwise((0, *self.grades, 100))):
            raise ValueError("`grades` must be rising percentages between 0 and 100, such as [5, 20, 40]")


def settings_path() -> Path:
    return home() / "settings.toml"


def load_settings() -> Settings:
    path = settings_path()
    try:
        if path.stat().st_size > MAX_SETTINGS_BYTES:
            raise SettingsError(f"{path} is over {MAX_SETTINGS_BYTES >> 20} MB")
        return msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=Settings, strict=False)
    except (FileNotFoundError, NotADirectoryError):
        return Settings()
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise SettingsError(f"{path} is not UTF-8 text: save it again as UTF-8") from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise SettingsError(f"{path}: {error}") from error


def save_settings(**values: object) -> Settings:
    """Change some settings, keeping the rest of the file and its comments."""
    import tomlkit

    path = settings_path()
    try:
        settings = msgspec.convert(msgspec.structs.asdict(load_settings()) | values, Settings)
        document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
        document.update(values)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_text(document.as_string(), encoding="utf-8")
    except msgspec.ValidationError as error:
        raise SettingsError(f"the setting was not saved: {error}") from error
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from error
    return settings
