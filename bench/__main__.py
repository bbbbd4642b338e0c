"""Run benchmark suites and print their tables: python -m bench DATA_FOLDER [SUITE...]

A suite is a module of bench/suites with ``run(data: Path) -> Iterator[Row]``.
"""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

from bench import suites
from bench.harness import THREADS


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m bench")
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("suites", nargs="*", default=names, help=f"of: {', '.join(names)}")
    arguments = parser.parse_args()
    for name in arguments.suites:
        suite = import_module(f"bench.suites.{name}")
        print(f"\n### {name}\n\n| Work | zfree | Peer | Ratio | Target |\n|---|---|---|---|---|")
        with threadpool_limits(THREADS):
            for row in suite.run(arguments.data):
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
