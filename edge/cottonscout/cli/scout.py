"""`cottonscout scout`."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

import click

from cottonscout.cli.options import model_option, threads_option

_BUDGET = click.IntRange(1, 60_000)


@click.command()
@click.option(
    "--camera",
    "choice",
    metavar="WHICH",
    help="auto, picamera2, jetson, a camera's number, a video or a folder of photos. [default: auto]",
)
@click.option("--field", metavar="NAME", help="The field that you are walking.")
@click.option("--budget-ms", type=_BUDGET, metavar="N", help="Time for a viewfinder frame. [default: 50]")
@click.option("--capture-budget-ms", type=_BUDGET, metavar="N", help="Time for a capture. [default: 1000]")
@click.option("--hands-free", is_flag=True, help="Capture each leaf that is held steady, from the start.")
@model_option
@threads_option
def scout(
    choice: str | None,
    field: str | None,
    budget_ms: int | None,
    capture_budget_ms: int | None,
    hands_free: bool,
    model: Path | None,
    threads: int | None,
) -> None:
    """Scout a field with a camera. Space saves a leaf, ? lists the keys and q quits."""
    from cottonscout.bundle import Bundle
    from cottonscout.camera import CameraError, Feed, is_replay, open_camera
    from cottonscout.errors import CottonscoutError
    from cottonscout.logbook import Logbook
    from cottonscout.logbook.names import clean_name
    from cottonscout.position import clock_fix
    from cottonscout.position.gpsd import Gpsd
    from cottonscout.scouting.governor import Budgets, Governor
    from cottonscout.scouting.session import Session
    from cottonscout.scouting.tiers import load_tiers, time_tiers
    from cottonscout.settings import load_settings
    from cottonscout.tui.terminal import has_terminal, run_app

    settings = load_settings()
    choice = choice or str(settings.camera)
    field = clean_name(field) if field else field
    bundle = Bundle.open(model)
    with ExitStack() as stack:
        try:
            # Here, because macOS asks for permission only from the main thread.
            camera = open_camera(choice)
        except CameraError:
            if is_replay(choice) or not has_terminal():
                raise
            camera = None
        if not has_terminal():
            if camera:
                camera.close()
            raise CottonscoutError(
                "scout needs a terminal (over SSH: ssh -t). "
                "Without one, use `cottonscout diagnose PHOTO` or `cottonscout demo`."
            )
        log = stack.enter_context(Logbook())
        click.echo("Timing the model on this device...", err=True)
        tiers = load_tiers(bundle, threads)
        budgets = Budgets(
            budget_ms or settings.frame_budget_ms, capture_budget_ms or settings.capture_budget_ms
        )
        locate = clock_fix
        if not is_replay(choice):
            locate = stack.enter_context(Gpsd(settings.gpsd_host, settings.gpsd_port)).fix
        session = Session(tiers, Governor(budgets, time_tiers(tiers)), log, settings, locate)
        session.hands_free = hands_free
        run_app(
            session, partial(Feed, partial(open_camera, choice), camera), field, live=not is_replay(choice)
        )
