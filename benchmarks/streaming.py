"""Train on large CSV files: against DuckDB, and peak memory and time against the number of rows."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.race import Race, duration, timed

BLOCK = 250_000
MEMORY_GOAL = 1 << 30

# Each column of states as we read it: `?` is a gap, and letter case is merged.
STATES = {"region": "nullif(region, '?')", "plan": "lower(plan)", "device": "device", "visits": "visits"}
NUMBERS = ["age", "spend", "seen"]


def append_rows(path: Path, rows: int, rng: np.random.Generator) -> int:
    """Add simulated rows (an id, states, numbers, some gaps), and return how many buy."""
    buyers = 0
    with path.open("ab") as file:
        for start in range(0, rows, BLOCK):
            size = min(BLOCK, rows - start)
            buys = rng.random(size) < 0.3
            columns = {"id": np.char.add("u", rng.integers(0, 1 << 60, size).astype(str))}
            for name, states in {
                "region": ["north", "south", "east", "west", "?"],
                "plan": ["free", "Free", "basic", "pro"],
                "device": ["phone", "laptop", "tablet"],
                "visits": ["1", "2", "3", "4", "5"],
            }.items():
                columns[name] = pa.array(states).take((buys + rng.geometric(0.3, size)) % len(states))
            columns["age"] = rng.integers(18, 80, size) + 5 * buys
            columns["spend"] = np.round(rng.normal(100 + 10 * buys, 30), 2)
            columns["seen"] = pa.array(np.round(1e9 + rng.normal(buys, 1e3), 3), mask=rng.random(size) < 0.02)
            columns["buys"] = pa.array(["no", "yes"]).take(buys.astype(int))
            options = pyarrow.csv.WriteOptions(include_header=not file.tell(), quoting_style="none")
            pyarrow.csv.write_csv(pa.table(columns), file, options)
            buyers += int(buys.sum())
    return buyers


def peak_resident() -> int:
    """This process's own peak, in bytes. On Linux `getrusage` would include the parent's."""
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) << 10
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def train(path: str) -> None:
    import bayesmagic as bm

    start = time.perf_counter()
    model = bm.naivebayes("data path\nclass buys", path=path)
    seconds = time.perf_counter() - start
    print(json.dumps({"seconds": seconds, "peak": peak_resident(), "share": model.posterior("buys")["yes"]}))


def duckdb_statistics(path: Path):
    """In one query: the rows of each state in each class, and each class's means and standard deviations."""
    import duckdb

    states = ", ".join(f"{expression} as {name}" for name, expression in STATES.items())
    moments = ", ".join(f"avg({x}) as {x}_mean, stddev_samp({x}) as {x}_sd" for x in NUMBERS)
    sets = ", ".join(["(buys)", *(f"(buys, {name})" for name in STATES)])
    query = f"""
        select buys, {", ".join(STATES)}, grouping({", ".join(STATES)}) as level, count(*) as n, {moments}
        from (select buys, {states}, {", ".join(NUMBERS)} from read_csv(?, types = {{'buys': 'varchar'}}))
        group by grouping sets ({sets})
    """
    return duckdb.execute(query, [str(path)]).df()


def largest_gap(model, statistics) -> float:
    """Relative, between our unsmoothed tables and those that DuckDB's statistics give."""
    classes = statistics[statistics["level"] == statistics["level"].max()].set_index("buys")
    pairs = [(model.table("buys").iloc[0], classes["n"] / classes["n"].sum())]
    for name in STATES:
        counts = statistics.dropna(subset=name).astype({name: str}).set_index(["buys", name])["n"]
        ours = model.table(name).rename(columns=str.lower).stack()
        pairs.append((ours, counts / counts.groupby("buys").transform("sum")))
    pairs += [(model.table(x)[part], classes[f"{x}_{part}"]) for x in NUMBERS for part in ("mean", "sd")]
    return float(np.max([(ours / theirs - 1).abs().max(skipna=False) for ours, theirs in pairs]))


def against_duckdb(race: Race) -> None:
    import bayesmagic as bm

    race.heading("Training on a CSV of 9 columns, against DuckDB finding the same counts and moments")
    rng, written = np.random.default_rng(0), 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "visits.csv")
        for rows in [20_000] if race.quick else [2_050_000, 6_150_000]:
            append_rows(path, rows - written, rng)
            written = rows
            ours, model = timed(lambda: bm.naivebayes("data path\nclass buys\nsmooth none", path=path), 3)
            theirs, statistics = timed(lambda: duckdb_statistics(path), 3)
            label = f"{rows:,} rows, {path.stat().st_size / 2**20:,.0f} MiB"
            race.agree(label, largest_gap(model, statistics), 1e-8)
            race.ratio(label, ours, {"DuckDB": theirs})


def run(race: Race) -> None:
    against_duckdb(race)
    race.heading("Training on a CSV of 9 columns, each size in a process of its own")
    sizes = [20_000, 40_000] if race.quick else [5_000_000, 10_000_000, 20_000_000]
    rng, written, buyers, rates = np.random.default_rng(0), 0, 0, []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "visits.csv")
        for rows in sizes:
            buyers += append_rows(path, rows - written, rng)
            written = rows
            command = [sys.executable, "-m", "benchmarks.streaming", str(path)]
            root = Path(__file__).parent.parent
            found = json.loads(subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=True).stdout)
            race.agree(f"{rows:,} rows", abs(found["share"] - buyers / rows), 1e-12)
            rates.append(found["seconds"] / rows)
            verdict = "under" if found["peak"] < MEMORY_GOAL else "OVER"
            race.note(
                f"{rows:,} rows, {path.stat().st_size / 2**20:,.0f} MiB",
                f"{duration(found['seconds'])}, {duration(rates[-1] * 1e6)} a million rows; "
                f"peak memory {found['peak'] / 2**20:,.0f} MiB, {verdict} 1 GiB",
            )
    race.note("time a row, largest file over smallest", f"{rates[-1] / rates[0]:.2f} (1 is linear)")


if __name__ == "__main__":
    train(sys.argv[1])
