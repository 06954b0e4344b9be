"""Usage: chart.py TABLES > CHART.svg

Draws the headline ratios from a file that holds the tables of ./dev bench. A bar is the geometric
mean, over its rows, of the best rival's time over ours.
"""

import math
import re
import statistics
import sys
import xml.etree.ElementTree as xml
from pathlib import Path
from typing import NamedTuple

Row = dict[str, str]


class Bar(NamedTuple):
    title: str
    cases: str  # These two are regular expressions.
    rivals: str


FORKS = r"(fib\(34\)|tree sum|skynet|13 queens).*`join`"
KERNELS = "(axpy|triad|stencil|sparse|triangular|Mandelbrot|two heavy|flipping)"
BARS = (
    Bar("Fork/join with no cutoff, against oneTBB", FORKS, "oneTBB"),
    Bar("The same, against ParlayLib", FORKS, "ParlayLib"),
    Bar("fib(34), against Lace", FORKS, "Lace"),
    Bar("Heavy tasks, against the best rival", "(UTS|multiply|merge sort, 4M|Leibniz).*`join`",
        "oneTBB|Taskflow|.* OpenMP|ParlayLib"),
    Bar("Short loops, against OpenMP", f"{KERNELS}, (16|256)", ".* OpenMP"),
    Bar("Long loops, against the best schedule", rf"{KERNELS}, \d{{5,}}", "oneTBB|.* OpenMP"),
    Bar("Sum in cache, against OpenMP's reduction", "dot, (4096|65536)", "(GCC|LLVM) OpenMP"),
    Bar("Sort of 1e7, against the best rival", "sort, 10000000", "oneTBB|GCC OpenMP"),
    Bar("Submit and get, against the best rival", "submit 1e6.*", "oneTBB|Taskflow|Java"),
    Bar("Graph of 1e4 tasks, against the best rival", ".*, 10000 empty", "oneTBB|Taskflow"),
    Bar("Skew on two ranks, against a block split", "skewed.*", "their time over ours"),
    Bar("Mini-apps, against OpenMP and MPI", "(cg|barnes_hut|transport), .*", "twin, .*"),
)

LINE = 24
LEVEL = 380  # Where a ratio of 1 lies.
DOUBLING = 60


def rows_of(text: str) -> list[tuple[str, Row]]:
    """Each row of each Markdown table: its first cell, and its cells by their titles."""
    rows = []
    for table in re.findall(r"(?:^\|.*\n)+", text, re.M):
        titles, _, *body = ([cell.strip() for cell in line.split("|")[1:-1]]
                            for line in table.splitlines())
        rows += [(cells[0], dict(zip(titles, cells))) for cells in body]
    return rows


def ratios_of(bar: Bar, rows: list[tuple[str, Row]]) -> list[float]:
    rivals = ([float(cell) for title, cell in row.items()
               if cell and re.fullmatch(bar.rivals, title)]
              for case, row in rows if re.fullmatch(bar.cases, case))
    return [min(each) for each in rivals if each]


def draw(ratios: dict[str, float]) -> xml.Element:
    width = LEVEL + 60 + round(DOUBLING * math.log2(max(1, *ratios.values())))
    bottom = LINE * len(ratios) + 10
    chart = xml.Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "width": str(width),
                                "height": str(bottom + LINE), "font-family": "sans-serif",
                                "font-size": "13"})

    def add(shape: str, text: str = "", **attributes: object) -> None:
        given = {name: str(value) for name, value in attributes.items()}
        xml.SubElement(chart, shape, given).text = text

    add("rect", width="100%", height="100%", fill="white")
    for line, (title, ratio) in enumerate(ratios.items()):
        top = 8 + LINE * line
        end = LEVEL + round(DOUBLING * math.log2(ratio))
        add("text", title, x=8, y=top + 13)
        add("rect", x=min(LEVEL, end), y=top, width=abs(end - LEVEL), height=LINE - 7,
            fill="#3a7ca5" if ratio >= 1 else "#d1603d")
        add("text", f"{ratio:.{2 if ratio < 2 else 1}f}×", x=max(LEVEL, end) + 6, y=top + 13)
    add("line", x1=LEVEL, y1=4, x2=LEVEL, y2=bottom, stroke="#333")
    add("text", "Their time over ours, on two cores and a log scale. Right of the line, we win.",
        x=8, y=bottom + 16, fill="#555")
    xml.indent(chart)
    return chart


def main(tables: Path) -> None:
    rows = rows_of(tables.read_text())
    means = {bar.title: statistics.geometric_mean(ratios)
             for bar in BARS if (ratios := ratios_of(bar, rows))}
    if not means:
        sys.exit(f"{tables} holds none of the tables that the chart needs.")
    sys.stdout.buffer.write(xml.tostring(draw(means)) + b"\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
