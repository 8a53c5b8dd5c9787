"""Draws the ratios in the first table of docs/performance.md, as SVG on the standard output."""

import math
import re
from html import escape

from tests.support.programs import CHECKOUT

ROW = re.compile(r"^\| \*\*(.*?)\*\*.*? \| (.*?) \| (.*?) \| ([\d,.]+) \|", re.MULTILINE)
WIDTH, LEFT, TOP, STEP, DECADE = 920, 270, 64, 28, 115
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1b2330; }
.title { font-size: 17px; font-weight: 600; }
.name { text-anchor: end; }
.tick { text-anchor: middle; }
.tick, .detail { font-size: 12px; fill: #66707f; }
line { stroke: #dfe3ea; }
.bar { fill: #2f6fd0; }
"""


def draw(page: str) -> str:
    """The headlines are the rows whose names are bold."""
    rows = ROW.findall(page)
    bottom = TOP + STEP * len(rows)
    parts = [f"<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{bottom + 30}'>",
             f"<style>{STYLE}</style>", "<rect width='100%' height='100%' fill='#fff'/>",
             "<text class='title' x='16' y='28'>How many times better than tuned HTCondor</text>",
             "<text class='detail' x='16' y='47'>On two cores; the scale is logarithmic</text>"]
    for power in range(4):
        x = LEFT + DECADE * power
        parts += [f"<line x1='{x}' x2='{x}' y1='{TOP}' y2='{bottom}'/>",
                  f"<text class='tick' x='{x}' y='{bottom + 17}'>{10 ** power:,}×</text>"]
    for index, (name, ours, theirs, ratio) in enumerate(rows):
        y, length = TOP + STEP * index, round(DECADE * math.log10(float(ratio.replace(",", ""))))
        parts += [f"<text class='name' x='{LEFT - 10}' y='{y + 18}'>"
                  f"{escape(name.replace('`', ''))}</text>",
                  f"<rect class='bar' x='{LEFT}' y='{y + 5}' width='{length}' height='18'/>",
                  f"<text x='{LEFT + length + 8}' y='{y + 18}'>{ratio}× "
                  f"<tspan class='detail' dx='4'>{ours} against {theirs}</tspan></text>"]
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    print(draw((CHECKOUT / "docs" / "performance.md").read_text()))
