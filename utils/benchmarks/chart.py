"""Draws the measurements of the matmul suite as SVG: a panel for each batch, and a pair of bars for each matrix."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape

from .harness import Measurement

LABELS, PANEL, FULL_BAR, ROW, BAR, TOP = 110, 270, 190, 26, 10, 56
COLOURS = {"vir": "#1f6fb2", "ggml": "#b0b0b0"}
LIMITS = {"read": "only reading the weights", "peak": "only multiplying bytes"}

Times = dict[str, float]  # By contestant.


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def draw_panel(x: int, title: str, matrices: dict[str, Times], rows: list[str]) -> Iterator[str]:
    """A bar's length is its speed, as a share of the limit's; of the faster contestant's, if there is no limit."""
    limit = next((name for name in LIMITS if all(name in times for times in matrices.values())), None)
    yield text(x, TOP - 26, title, 'font-weight="bold"')
    if limit:
        yield text(x + FULL_BAR, TOP - 10, LIMITS[limit], 'text-anchor="end" fill="#b22222"')
        yield f'<path d="M{x + FULL_BAR} {TOP - 6}v{ROW * len(rows) + 6}" stroke="#b22222" stroke-dasharray="4 3"/>'
    for matrix, times in matrices.items():
        full = times[limit] if limit else min(times.values())
        for i, name in enumerate(name for name in COLOURS if name in times):
            y, length = TOP + ROW * rows.index(matrix) + i * BAR, FULL_BAR * full / times[name]
            yield f'<rect x="{x}" y="{y}" width="{length:.0f}" height="{BAR - 1}" fill="{COLOURS[name]}"/>'
            yield text(x + length + 4, y + BAR - 2, f"{times[name]:.3g} ms", 'font-size="9"')


def draw(measurements: Sequence[Measurement]) -> str:
    panels: dict[str, dict[str, Times]] = defaultdict(lambda: defaultdict(dict))
    for each in measurements:
        matrix, _, batch = each.name.partition(" batch ")
        panels[batch][matrix] |= {"vir": each.vir.run_ms, each.peer: each.other.run_ms}
    rows = list(dict.fromkeys(matrix for matrices in panels.values() for matrix in matrices))
    size = f'width="{LABELS + PANEL * len(panels)}" height="{TOP + ROW * len(rows) + 8}"'
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">']
    parts += [f'<rect {size} fill="white"/>', text(8, 14, "Speed: longer is faster.")]
    for i, (name, colour) in enumerate(COLOURS.items()):
        parts += [f'<rect x="{160 + 50 * i}" y="5" width="10" height="10" fill="{colour}"/>']
        parts += [text(174 + 50 * i, 14, name)]
    parts += [text(8, TOP + ROW * i + BAR + 2, matrix) for i, matrix in enumerate(rows)]
    for i, (batch, matrices) in enumerate(panels.items()):
        parts += draw_panel(LABELS + PANEL * i, f"Batch {batch}", matrices, rows)
    return "\n".join([*parts, "</svg>\n"])
