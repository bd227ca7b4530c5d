"""What a bundle's accuracy loses to other backgrounds, and to a field camera's blur, light and framing.

    python benchmarks/field_conditions.py ../shared/data/cotton --split val

The changes are written apart from the trainer's own, so that they do not only test what was trained.
Leaves are cut out along the bundle's own masks, which are model-labelled.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from cottonscout import Diagnoser
from cottonscout.masks import leaf_share, resize_mask
from cottonscout.photos import read_photo
from cottonscout_trainer.data.reading import read_for_classes
from cottonscout_trainer.evaluation.bootstrap import Bootstrap


def out_of_focus(photo, width, height):
    return cv2.GaussianBlur(cv2.resize(photo, (width, height)), (0, 0), height / 60)


def swapped(photo, mask, other):
    height, width = photo.shape[:2]
    leaf = resize_mask(mask, width, height)[..., None] > 0
    return np.where(leaf, photo, out_of_focus(other, width, height))


def blurred(rng, photo):
    """As a Gaussian of 2 pixels, or a streak of 9, on a frame 480 high."""
    pixel = min(photo.shape[:2]) / 480
    if rng.random() < 0.5:
        return cv2.GaussianBlur(photo, (0, 0), 2 * pixel)
    return cv2.blur(photo, (max(2, round(9 * pixel)), 1))


def badly_lit(rng, photo):
    """Two thirds of a stop too dark or half a stop too bright, and 10% too warm or too cool."""
    warmth = rng.choice([0.9, 1.1])
    return (photo * np.array([warmth, 1, 1 / warmth]) * rng.choice([0.63, 1.4])).clip(0, 255).astype(np.uint8)


def framed(rng, photo, other):
    """The photo at 70% of the height of a 4:3 or 16:9 frame, anywhere in it."""
    width, height = (640, 480) if rng.random() < 0.5 else (854, 480)
    scale = 0.7 * min(height / photo.shape[0], width / photo.shape[1])
    small = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    frame = out_of_focus(other, width, height)
    top, left = rng.integers(height - small.shape[0]), rng.integers(width - small.shape[1])
    frame[top : top + small.shape[0], left : left + small.shape[1]] = small
    return frame


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="val")
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    best = Diagnoser(arguments.model)
    manifest = best.bundle.manifest
    samples = read_for_classes(arguments.data, manifest.classes).split(arguments.split).samples
    diagnosers = {
        tier: best if tier == best.tier else Diagnoser(best.bundle, tier) for tier in manifest.tiers
    }

    rng, right, has_leaf = np.random.default_rng(0), {}, []
    for sample in tqdm(samples):
        photo = read_photo(sample.path)
        unlike = [one for one in samples if one.source != sample.source and not one.allowed & sample.allowed]
        other = read_photo(unlike[rng.integers(len(unlike))].path)
        mask = best.diagnose(photo).mask
        has_leaf.append(leaf_share(mask) > 0.05)
        versions = {
            "as taken": photo,
            "background": swapped(photo, mask, other),
            "blur": blurred(rng, photo),
            "light": badly_lit(rng, photo),
            "framing": framed(rng, photo, other),
        }
        for tier, diagnoser in diagnosers.items():
            for name, frame in versions.items():
                answer = diagnoser.diagnose(frame).likeliest
                right.setdefault((tier, name), []).append(float(answer in sample.allowed))

    bootstrap = Bootstrap([sample.group for sample in samples])
    for (tier, name), scores in right.items():
        if name != "as taken":
            lost = np.subtract(right[tier, "as taken"], scores)
            loss = bootstrap.mean(lost, has_leaf if name == "background" else True)
            print(f"{tier}, {name}: loses {loss.text(unit=' points')} on {loss.count} photos")


if __name__ == "__main__":
    main()
