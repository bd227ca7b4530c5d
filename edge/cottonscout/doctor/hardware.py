"""The camera, the temperature and the power supply."""

from collections.abc import Iterator
from contextlib import closing

from cottonscout.bench.heat import read_heat
from cottonscout.camera import NoCameraError, open_camera
from cottonscout.doctor.finding import Finding
from cottonscout.errors import CottonscoutError

# A camera's first frames are dark while its exposure settles.
_MOST_FRAMES = 30
_BLACK = 8


def check_camera(choice: str) -> Finding:
    try:
        with closing(open_camera(choice)) as camera:
            for _ in range(_MOST_FRAMES):
                pixels = camera.read().pixels
                if pixels.mean() > _BLACK:
                    return Finding(
                        "camera", "ok", f"{camera.name} gives {pixels.shape[1]} x {pixels.shape[0]}"
                    )
    except CottonscoutError as error:
        # Photos can be diagnosed with no camera, but one that was asked for by name should be there.
        optional = choice == "auto" and isinstance(error, NoCameraError)
        return Finding("camera", "warning" if optional else "fault", "no picture", str(error))
    return Finding("camera", "warning", f"{camera.name} gives a black picture", "Uncover the lens.")


def check_heat() -> Iterator[Finding]:
    heat = read_heat()
    if "undervoltage" in (heat.throttling or ()):
        remedy = "Use a stronger supply or a shorter cable: low voltage can corrupt the card and the log."
        yield Finding("power", "fault", str(heat), remedy)
    elif heat.hot or heat.throttling:
        yield Finding("heat", "warning", str(heat), "Shade the device, or fit a heat sink or a fan.")
    elif heat.celsius is not None:
        yield Finding("heat", "ok", str(heat))
