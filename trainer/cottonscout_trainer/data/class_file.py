"""classes.toml: the crop's name, and a table for each class with what the app should know of it."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from cottonscout.manifest import ClassInfo
from cottonscout_trainer.data.errors import DataError
from cottonscout_trainer.data.labels import class_name, spelling_key
from cottonscout_trainer.toml_file import read_toml

CLASS_FILE_NAME = "classes.toml"


@dataclass(frozen=True)
class ClassFile:
    crop: str
    classes: tuple[ClassInfo, ...]


def default_info(name: str) -> ClassInfo:
    return ClassInfo(name, healthy=name in ("healthy", "healthy_leaf", "healthy_leaves", "healthy_plant"))


def read_class_file(path: Path) -> ClassFile:
    tables = read_toml(path)
    crop = tables.pop("crop", "")
    if not isinstance(crop, str):
        raise DataError(f'{path}: crop must be text, as in crop = "cotton"')
    classes: dict[str, ClassInfo] = {}
    for heading, table in tables.items():
        if not isinstance(table, dict):
            raise DataError(f"{path}: {heading} is neither `crop` nor a [class] table")
        if spelling_key(heading) in classes:
            raise DataError(f"{path} describes the class {heading} twice")
        default = default_info(class_name(heading))
        try:
            fields = {"healthy": default.healthy, **table, "name": default.name}
            classes[spelling_key(heading)] = msgspec.convert(fields, ClassInfo)
        except msgspec.ValidationError as error:
            raise DataError(f"{path}: [{heading}]: {error}") from error
    return ClassFile(crop, tuple(classes.values()))
