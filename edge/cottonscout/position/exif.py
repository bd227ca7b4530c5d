"""The time and position that a camera wrote into a photo."""

import struct
from datetime import datetime
from typing import Any

import msgspec
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from cottonscout.position.fix import YEARS, Fix, Position, clock_fix

# What Pillow and the arithmetic raise on tags that are missing, blank or of the wrong type.
_MALFORMED = (KeyError, ValueError, TypeError, AttributeError, ArithmeticError, OSError, struct.error)


def photo_fix(exif: Image.Exif) -> Fix:
    """The photo's own time, or else the present; and the photo's own position, or none."""
    time, position = _time(exif), _position(exif)
    if time:
        return Fix(time, "photo", position)
    now = clock_fix()
    return Fix(now.time, now.time_source, position)


def _time(exif: Image.Exif) -> datetime | None:
    try:
        tags = exif.get_ifd(IFD.Exif)
        time = datetime.fromisoformat(tags[Base.DateTimeOriginal].strip("\0 ").replace(":", "-", 2))
        if time.year not in YEARS:
            return None
    except _MALFORMED:
        return None
    try:
        return datetime.fromisoformat(time.isoformat() + tags[Base.OffsetTimeOriginal][:6])
    except _MALFORMED:
        return time.astimezone()  # Older cameras write no zone; the device's is the likeliest.


def _position(exif: Image.Exif) -> Position | None:
    try:
        tags = exif.get_ifd(IFD.GPSInfo)
        latitude = _degrees(tags[GPS.GPSLatitude]) * {"N": 1, "S": -1}[tags[GPS.GPSLatitudeRef][:1]]
        longitude = _degrees(tags[GPS.GPSLongitude]) * {"E": 1, "W": -1}[tags[GPS.GPSLongitudeRef][:1]]
        # A camera without a fix writes zeros, or marks its last one void.
        if latitude == longitude == 0 or tags.get(GPS.GPSStatus) == "V":
            return None
        error = float(tags.get(GPS.GPSHPositioningError, 0))
        found = {
            "latitude": latitude,
            "longitude": longitude,
            "error_m": round(error, 1) if error > 0 else None,
        }
        return msgspec.convert({**found, "source": "photo"}, Position)
    except (*_MALFORMED, msgspec.ValidationError):
        return None


def _degrees(parts: Any) -> float:
    degrees, minutes, seconds = map(float, parts)
    return round(degrees + minutes / 60 + seconds / 3600, 7)
