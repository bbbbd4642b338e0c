"""Draws the first table of docs/benchmarks.md as docs/images/speed.png: python -m bench.chart"""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parents[1] / "docs"


def main() -> None:
    table = re.findall(r"(?:^\|.*\n)+", (DOCS / "benchmarks.md").read_text("utf-8"), re.MULTILINE)
    rows = [line.strip("| ").split(" | ") for line in table[0].splitlines()[2:]]
    names = [f"{work} ({peer.split()[0]})" for work, _, peer, *_ in rows]
    ratios = [row[3] for row in rows]

    figure, ax = plt.subplots(figsize=(8, 0.8 + 0.32 * len(rows)), layout="constrained")
    ax.bar_label(ax.barh(names, [float(each.strip("×")) for each in ratios]), ratios, padding=3)
    ax.set_xlabel("Times as fast as the peer, on 2 threads")
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "images" / "speed.png", dpi=110)


if __name__ == "__main__":
    main()
