"""Takes the README's picture: `cottonscout demo`, after five leaves, with the shipped model.

    python docs/screenshot.py docs/screenshot.png

Textual's own SVG fetches a font from the web and leaves seams between blocks, so this draws the cells itself.
"""

import asyncio
import os
import tempfile
from pathlib import Path

import click
import matplotlib
from PIL import Image, ImageDraw, ImageFont
from rich.terminal_theme import MONOKAI

from cottonscout.bundle import Bundle
from cottonscout.camera import Feed, Frame
from cottonscout.camera.replay import FRAMES_PER_SECOND, Pace
from cottonscout.cli.options import model_option
from cottonscout.logbook import Logbook
from cottonscout.scouting.demonstration import demo_leaf
from cottonscout.scouting.governor import Budgets, Governor
from cottonscout.scouting.session import Session
from cottonscout.scouting.tiers import load_tiers, time_tiers
from cottonscout.settings import Settings
from cottonscout.tui.cells import BLOCKS

COLUMNS, ROWS = 124, 40
CELL_WIDTH, CELL_HEIGHT = 10, 20
FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")


class HeldLeaf:
    name = "drawn leaves"
    number = 0
    _pace = Pace(FRAMES_PER_SECOND)

    def read(self) -> Frame:
        self._pace.wait()
        return Frame(demo_leaf(self.number).photo)

    def close(self) -> None:
        pass


async def scout_leaves(session: Session, last: int) -> list:
    os.environ["TEXTUAL_COLOR_SYSTEM"] = "truecolor"  # Read on import.
    from cottonscout.tui.app import ScoutApp

    camera = HeldLeaf()
    app = ScoutApp(session, lambda: session.start(Feed(lambda: camera), "Demo field"), demo=True)
    async with app.run_test(size=(COLUMNS, ROWS)) as pilot:
        for camera.number in range(last - 4, last + 1):
            await asyncio.sleep(1.5)
            await pilot.press("space")
        await asyncio.sleep(3)
        lines = [list(strip) for strip in app.screen._compositor.render_strips()]
    session.stop()
    return lines


def draw(lines: list) -> Image.Image:
    sheet = Image.new("RGB", (COLUMNS * CELL_WIDTH, ROWS * CELL_HEIGHT))
    pen = ImageDraw.Draw(sheet)
    plain, bold = (ImageFont.truetype(FONTS / f"DejaVuSansMono{face}.ttf", 16) for face in ("", "-Bold"))
    for row, segments in enumerate(lines):
        cells = [(letter, style) for words, style, _ in segments for letter in words]
        for column, (letter, style) in enumerate(cells):
            paper = style.bgcolor.get_truecolor(MONOKAI)
            ink = style.color.get_truecolor(MONOKAI) if style.color else paper
            ink, paper = (paper, ink) if style.reverse else (ink, paper)
            left, top = column * CELL_WIDTH, row * CELL_HEIGHT
            for quarter in range(4):
                x, y = left + quarter % 2 * CELL_WIDTH // 2, top + quarter // 2 * CELL_HEIGHT // 2
                inked = letter in BLOCKS and BLOCKS.index(letter) >> quarter & 1
                pen.rectangle(
                    (x, y, x + CELL_WIDTH // 2 - 1, y + CELL_HEIGHT // 2 - 1), ink if inked else paper
                )
            if letter not in BLOCKS:
                pen.text((left, top), letter, ink, bold if style.bold else plain)
    return sheet


@click.command(help=__doc__)
@click.argument("out")
@click.option("--leaf", type=click.IntRange(4), default=5, help="The drawn leaf that is in view.")
@model_option
def main(out: str, leaf: int, model: Path | None) -> None:
    settings, tiers = Settings(), load_tiers(Bundle.open(model))
    governor = Governor(Budgets(settings.frame_budget_ms, settings.capture_budget_ms), time_tiers(tiers))
    with tempfile.TemporaryDirectory() as folder, Logbook(folder) as log:
        draw(asyncio.run(scout_leaves(Session(tiers, governor, log, settings), leaf))).save(
            out, optimize=True
        )


if __name__ == "__main__":
    main()
