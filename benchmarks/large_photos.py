"""Peak memory of `cottonscout diagnose` on 200 MP photos, one at a time and all in one run.

python benchmarks/large_photos.py
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pillow_heif
from leaves import camera_frames
from PIL import Image
from race import whole_run


def write_photos(folder):
    pillow_heif.register_heif_opener()
    photo = Image.fromarray(camera_frames(1)[0]).resize((16320, 12240), Image.Resampling.NEAREST)
    photo.save(folder / "plain.jpg", quality=90)
    photo.save(folder / "progressive.jpg", progressive=True, subsampling=0)
    photo.save(folder / "tiled.heic", quality=30, tile_size=512, enc_params={"preset": "ultrafast"})
    photo.save(folder / "plain.png", compress_level=1)
    photo.putalpha(200)
    photo.save(folder / "alpha.png", compress_level=1)


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    with ProcessPoolExecutor(1) as pool:  # A child's peak starts from its parent's, so this one stays small.
        pool.submit(write_photos, folder).result()
    for path in (*sorted(folder.iterdir()), folder):
        _, megabytes = whole_run([sys.executable, "-m", "cottonscout", "diagnose", path], scratch)
        print(f"{'all five' if path == folder else path.name:<18}{megabytes:7,.0f} MB")
