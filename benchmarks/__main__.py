"""Run the scenarios in turn, several times over, and print their medians as a Markdown table."""

from __future__ import annotations

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.scenarios import BARE_ECHO, BARE_PAINT, Bench, Figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", metavar="SCENARIO", help="these and the bare app, in place of all")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--rivals", type=Path, default=Path(".bench"), help="holds a venv for each rival")
    options = parser.parse_args()
    sys.setswitchinterval(0.0005)  # lets the reading thread stamp output promptly
    samples: dict[str, list[Figure]] = {}
    with tempfile.TemporaryDirectory(prefix="od-tui-bench-") as root:
        scenarios = Bench(Path(root), options.rivals.absolute()).scenarios()
        if unknown := set(options.only) - set(scenarios):
            parser.error(f"no scenario {', '.join(unknown)}; choose from {', '.join(scenarios)}")
        for number in range(1, options.rounds + 1):
            for name in dict.fromkeys(["bare", *(options.only or scenarios)]):
                print(f"round {number}: {name}", file=sys.stderr)
                for figure in scenarios[name]():
                    samples.setdefault(figure.name, []).append(figure)
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n"
    )
    print_table(
        {name: each[0]._replace(value=median(f.value for f in each)) for name, each in samples.items()}
    )


def print_table(figures: dict[str, Figure]) -> None:
    yardsticks = {"paint": figures[BARE_PAINT].value, "echo": figures[BARE_ECHO].value}
    print("| Work | Median | Against the bare app | Target | Met |\n|---|---|---|---|---|")
    for name, value, unit, target in figures.values():
        is_time = unit in (*yardsticks, "ms")
        measured = f"{value * 1000:,.0f} ms" if is_time else f"{round(value, 1):g} {unit}"
        ratio = f"{value / yardsticks[unit]:.2f} × {unit}" if unit in yardsticks else ""
        compared = value / yardsticks[unit] if unit in yardsticks else value * 1000 if is_time else value
        goal = "" if target is None else f"{target:g} {'×' if unit in yardsticks else unit}"
        met = "" if target is None else "yes" if compared <= target else "**no**"
        print(f"| {name} | {measured} | {ratio} | {goal} | {met} |")


main()
