"""Saved runs as a bar chart."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from cottonscout.bench.report import Report
from cottonscout.bench.tables import by_tier, milliseconds

ROW, BARS, MARGIN, LETTER = 26, 420, 16, 8
BLUE, PALE_BLUE = "#0072b2", "#a6d1ea"


def comparison_svg(reports: Sequence[Report]) -> bytes:
    """A panel a tier, each on its own scale from zero."""
    tiers = by_tier(reports)
    left = 2 * MARGIN + LETTER * max((len(name) for rows in tiers.values() for name, _ in rows), default=0)
    svg = Element(
        "svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif", "font-size": "14"}
    )

    def add(tag: str, text: str | None = None, **attributes: object) -> None:
        SubElement(
            svg, tag, {name.replace("_", "-"): str(value) for name, value in attributes.items()}
        ).text = text

    add("rect", width="100%", height="100%", fill="white")
    top = ROW
    add(
        "text",
        "Milliseconds from frame to diagnosis: p50 (dark) and p90 (pale). Shorter is better.",
        x=MARGIN,
        y=top,
    )
    for tier, rows in tiers.items():
        top += ROW * 3 // 2
        add("text", tier, x=MARGIN, y=top, font_weight="bold")
        scale = BARS / max(result.p90_ms for _, result in rows)
        for name, result in rows:
            top += ROW
            add("text", name, x=left - 8, y=top, text_anchor="end")
            for ms, colour in ((result.p90_ms, PALE_BLUE), (result.p50_ms, BLUE)):
                add("rect", x=left, y=top - 14, width=round(ms * scale, 1), height=18, fill=colour)
            figures = f"{milliseconds(result.p50_ms)} / {milliseconds(result.p90_ms)}"
            add("text", figures, x=round(left + result.p90_ms * scale + 8), y=top)
    svg.attrib |= {"width": str(left + BARS + 120), "height": str(top + ROW)}
    return tostring(svg, "utf-8")
