import argparse
import importlib
from pathlib import Path

from benchmarks.race import Race

AREAS = [
    "inference",
    "sampling",
    "classifiers",
    "tuning",
    "streaming",
    "learning",
    "intervals",
    "formats",
    "sequences",
    "widgets",
    "startup",
    "sweep",
    "decisions",
]

parser = argparse.ArgumentParser(
    prog="python -m benchmarks", description="Race bayesmagic against its peers."
)
parser.add_argument("areas", nargs="*", metavar="area", help=f"any of {', '.join(AREAS)}; all by default")
parser.add_argument("--corpus", type=Path, required=True, help="the folder that holds bnlearn/ and data/")
parser.add_argument(
    "--only", nargs="+", default=[], metavar="NAME", help="just these networks, or parts of tuning"
)
parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that the benchmarks work")

if __name__ == "__main__":
    options = parser.parse_args()
    if unknown := set(options.areas) - set(AREAS):
        parser.error(f"no such area: {', '.join(sorted(unknown))}")
    race = Race(options.corpus.resolve(), options.quick, options.only)
    for area in options.areas or AREAS:
        importlib.import_module(f"benchmarks.{area}").run(race)
