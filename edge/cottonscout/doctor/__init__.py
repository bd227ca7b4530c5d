"""Whether this device is ready for the field, with a remedy for each fault."""

import os
from collections.abc import Iterator

from cottonscout.doctor.finding import Finding
from cottonscout.doctor.hardware import check_camera, check_heat
from cottonscout.doctor.model import check_model
from cottonscout.doctor.storage import check_disk, check_log
from cottonscout.doctor.time_and_place import check_clock_and_gps
from cottonscout.settings import Settings, SettingsError, load_settings

__all__ = ["Finding", "examine"]


def examine(model: str | os.PathLike[str] | None = None, camera: str | None = None) -> Iterator[Finding]:
    """Each finding as soon as it is known. One fault does not stop the other checks."""
    try:
        settings = load_settings()
    except SettingsError as error:
        # The default address may not be where this user's gpsd is.
        settings = Settings(gpsd_port=0)
        yield Finding("settings", "fault", str(error), "Correct the file, or delete it for the defaults.")
    yield from check_model(model)
    yield check_camera(camera or str(settings.camera))
    yield check_disk()
    yield check_log()
    yield from check_clock_and_gps(settings.gpsd_host, settings.gpsd_port)
    yield from check_heat()
