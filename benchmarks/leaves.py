"""The real photos that the benchmarks run on."""

import csv
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from cottonscout.photos import read_photo

COTTON = Path(__file__).resolve().parents[2] / "shared" / "data" / "cotton"


def labelled_photos(split):
    with (COTTON / "labels.csv").open(newline="") as stream:
        return [
            (COTTON / row["path"], row["label"]) for row in csv.DictReader(stream) if row["split"] == split
        ]


def camera_frames(count, size=(640, 480)):
    """Validation photos from every source, cut and scaled to a camera's frame."""
    photos = labelled_photos("val")
    chosen = (photos[index * len(photos) // count][0] for index in range(count))
    return [np.array(ImageOps.fit(Image.fromarray(read_photo(path)), size)) for path in chosen]
