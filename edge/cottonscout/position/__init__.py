"""When and where a leaf was seen: from gpsd, a photo's EXIF or the device's clock."""

from cottonscout.position.fix import Fix, Position, TimeSource, clock_fix

__all__ = ["Fix", "Position", "TimeSource", "clock_fix"]
