"""The chart of docs/performance.md, as a small SVG whose changes can be read in a diff."""
import math

COLOURS = ["#1a62c9", "#e08a1e", "#8a8f98"]
LEFT, TOP, BAR, GAP, PER_DOUBLING = 96, 58, 7, 7, 72
LEAST, MOST = 0.5, 64


def draw_chart(rows, series):
    """`series` maps a label to one ratio for each row. Bars grow from 1, on a logarithmic axis. NaN has no bar."""
    x_of = lambda ratio: LEFT + PER_DOUBLING * math.log2(min(max(ratio, LEAST), MOST) / LEAST)
    text = lambda x, y, words, anchor: f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'
    box = lambda x, y, width, height, fill: f'<rect x="{x:.0f}" y="{y}" width="{width:.0f}" height="{height}" fill="{fill}"/>'
    pitch = len(series) * BAR + GAP
    width, height = x_of(MOST) + 24, TOP + pitch * len(rows) + 20
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height}" width="{width:.0f}" '
             'font-family="sans-serif" font-size="12">', box(0, 0, width, height, "white"),
             text(LEFT, 18, "Time ÷ the limit (hand-written SIMD or OpenBLAS). Shorter is faster.", "start")]
    for i, label in enumerate(series):
        parts += [box(LEFT + 110 * i, 30, 12, 12, COLOURS[i]), text(LEFT + 110 * i + 17, 40, label, "start")]
    for ratio in (LEAST * 2**k for k in range(round(math.log2(MOST / LEAST)) + 1)):
        parts += [box(x_of(ratio), TOP - 4, 1, pitch * len(rows), "#444" if ratio == 1 else "#ddd"),
                  text(x_of(ratio), height - 8, f"{ratio:g}", "middle")]
    for row, name in enumerate(rows):
        parts.append(text(LEFT - 8, TOP + pitch * row + pitch / 2, name, "end"))
        for i, ratios in enumerate(series.values()):
            if not math.isnan(ratios[row]):
                start, end = sorted([x_of(1), x_of(ratios[row])])
                parts.append(box(start, TOP + pitch * row + BAR * i, max(end - start, 2), BAR - 1, COLOURS[i]))
    return "\n".join([*parts, "</svg>\n"])
