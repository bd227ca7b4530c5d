"""Latency against the budgets, and what the governor is doing about it."""

from cottonscout.bench.heat import Heat
from cottonscout.scouting.governor import Budgets, Plan
from cottonscout.tui.widgets.panel import Panel, Part, text


class PaceLine(Panel):
    def show_plan(self, plan: Plan, budgets: Budgets, shown_fps: float, heat: Heat) -> None:
        parts: list[Part] = [f"Frame {plan.frame_ms:.0f}/{budgets.frame_ms:g} ms · {shown_fps:.0f} fps"]
        if plan.shedding:
            parts += [" ", (plan.shedding.upper(), "bold reverse")]
        parts.append(f" · Capture {plan.capture_ms:.0f}/{budgets.capture_ms:g} ms, ")
        parts.append((f"{plan.capture_tier} only", "bold reverse") if plan.demoted else plan.capture_tier)
        if plan.capture_ms > budgets.capture_ms:
            parts += [" ", ("OVER", "bold reverse")]
        if heat.celsius is not None or heat.throttling:
            parts.append(f" · {heat if heat.throttling else Heat(heat.celsius)}")
        self.show(text(*parts), layout=False)
