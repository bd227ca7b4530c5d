"""What a field camera does to a scene. Hue is left alone, since colour carries the diagnosis."""

import cv2
import numpy as np

from cottonscout.photos import Pixels

_LEVELS = np.linspace(0, 1, 256)[:, None]
_LUMA = np.array([0.299, 0.587, 0.114])


def relight(rng: np.random.Generator, image: Pixels) -> Pixels:
    """Exposure, contrast, white balance, saturation and patches of shade."""
    strength = rng.uniform(0.2, 1)
    gain = np.exp(strength * (rng.normal(0, 0.3) + rng.normal(0, 0.09, 3)))
    curve = (gain * _LEVELS ** np.exp(strength * rng.normal(0, 0.28)) - 0.4) * np.exp(
        strength * rng.normal(0, 0.2)
    ) + 0.4
    lit = cv2.LUT(image, (255 * curve.clip(0, 1)).astype(np.uint8)[:, None])
    saturation = np.exp(strength * rng.normal(0, 0.28))
    lit = cv2.transform(lit, saturation * np.eye(3) + (1 - saturation) * _LUMA)
    if rng.random() < 0.25:
        cells = int(rng.integers(2, 6))
        field = cv2.resize(rng.normal(size=(cells, cells)), (64, 64), interpolation=cv2.INTER_CUBIC)
        shade = 1 - rng.uniform(0.2, 0.6) * (field * rng.uniform(1, 10)).clip(0, 1)
        light = cv2.resize((200 * shade).astype(np.uint8), image.shape[1::-1])
        lit = cv2.multiply(lit, cv2.cvtColor(light, cv2.COLOR_GRAY2RGB), scale=1 / 180)
    return np.asarray(lit, np.uint8)


def degrade(rng: np.random.Generator, image: Pixels) -> Pixels:
    """Missed focus, a shaking hand or over-sharpening, then sensor noise and compression."""
    pixel = len(image) / 224
    optics = rng.random()
    taken: cv2.typing.MatLike = image
    if optics < 0.2:
        taken = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.7) * pixel)
    elif optics < 0.32:
        reach = rng.uniform(1, 4) * pixel * np.exp(1j * rng.uniform(0, np.pi))
        step = np.array([round(reach.real), round(reach.imag)])
        streak = cv2.line(np.zeros((9, 9), np.float32), (4 - step).tolist(), (4 + step).tolist(), 1)
        taken = cv2.filter2D(image, -1, streak / streak.sum())
    elif optics < 0.6:
        amount = rng.uniform(0.2, 1.2)
        taken = cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (3, 3), 0), -amount, 0)
    if rng.random() < 0.15:
        spread = rng.uniform(0.02, 0.12)
        taken = cv2.addWeighted(
            taken, 1, rng.integers(0, 256, image.shape, np.uint8), spread, -127.5 * spread
        )
    if rng.random() < 0.15:
        _, jpeg = cv2.imencode(".jpg", taken, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 90))])
        taken = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return np.asarray(taken, np.uint8)
