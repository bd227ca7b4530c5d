"""An explanation as a picture."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cottonscout.explain.explanation import Explanation
from cottonscout.photos import Pixels

# Okabe and Ito's orange and blue, which every common kind of colour vision tells apart.
FOR, AGAINST = (230, 159, 0), (0, 114, 178)
MIN_SHOWN_STRENGTH = 0.3
MIN_FULL_WEIGHT = 0.1
COLOUR_KEPT = 0.3
PNG_WIDTH = 720


def overlay(frame: Pixels, explanation: Explanation) -> Pixels:
    """The frame, at any scale, with evidence for the class in orange and against it in striped blue."""
    # Faded, or orange would pass for yellowing, and for leaf green to those who confuse red and green.
    grey = cv2.cvtColor(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    picture = np.asarray(cv2.addWeighted(frame, COLOUR_KEPT, grey, 1 - COLOUR_KEPT, 0), np.uint8)
    part = picture[explanation.region.slices(frame.shape)]
    height, width = part.shape[:2]
    line = max(1, round(min(frame.shape[:2]) / 240))
    stripes = np.add.outer(np.arange(height), np.arange(width)) // (3 * line) % 2 == 0
    # Scaled to the strongest, but never so far that noise would look like evidence.
    strengths = explanation.weights / max(np.abs(explanation.weights).max(), MIN_FULL_WEIGHT)
    for number in np.argsort(np.abs(strengths)):
        strength = abs(strengths[number])
        if strength < MIN_SHOWN_STRENGTH:
            continue
        colour = FOR if strengths[number] > 0 else AGAINST
        patch = (
            cv2.resize(
                cv2.blur((explanation.superpixels == number).astype(np.float32), (3, 3)), (width, height)
            )
            > 0.5
        )
        tinted, opacity = (patch, 0.45 * strength) if colour == FOR else (patch & stripes, 0.75 * strength)
        part[tinted] = part[tinted] * (1 - opacity) + np.multiply(colour, opacity)
        inside = cv2.erode(patch.view(np.uint8), np.ones((2 * line + 1,) * 2, np.uint8))
        part[patch & (inside == 0)] = colour
    return picture


def overlay_sheet(frame: Pixels, explanation: Explanation) -> Image.Image:
    """The overlay with its caption and key underneath."""
    height = min(max(1, round(PNG_WIDTH * frame.shape[0] / frame.shape[1])), 4 * PNG_WIDTH)
    sheet = Image.new("RGB", (PNG_WIDTH, height + 64), "white")
    scaled = np.asarray(Image.fromarray(frame).resize((PNG_WIDTH, height)))
    sheet.paste(Image.fromarray(overlay(scaled, explanation)))
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(17)
    pen.text((10, height + 8), explanation.caption, "black", font)
    for left, colour, meaning in ((10, FOR, "for (solid)"), (150, AGAINST, "against (striped)")):
        pen.rectangle((left, height + 38, left + 16, height + 54), colour)
        pen.text((left + 24, height + 35), meaning, "black", font)
    return sheet
