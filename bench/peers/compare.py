"""Sets the loss and the CPU time of tidecast's models beside those of other forecasters.

Prints Markdown tables and draws a chart. docs/peers.md gives the method.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import TypedDict

# Numerical libraries read this as they load.
os.environ["OMP_NUM_THREADS"] = "1"

import matplotlib.pyplot as plt
import numpy as np

from forecasters import PEERS
from tasks import LEVELS, Answer, Task, cut, loss

HERE = Path(__file__).resolve().parent


class Result(TypedDict):
    loss: float
    seconds: float
    settings: str


# By forecaster, then by data set.
Results = dict[str, dict[str, Result]]


def score(tasks: list[Task], settings: str, answer: Answer) -> Result:
    return {
        "loss": float(f"{loss(tasks, answer.quantiles):.5g}"),
        "seconds": float(f"{answer.seconds:.3g}"),
        "settings": settings,
    }


def run_peers(sets: dict[str, list[Task]], cache: Path) -> Results:
    """Runs whatever the cache lacks, and keeps each peer's best settings for each set."""
    cached = json.loads(cache.read_text()) if cache.exists() else {}
    results: Results = {peer: {} for peer in PEERS}
    for peer, answers in PEERS.items():
        for name, tasks in sets.items():
            key = f"{peer}: {len(tasks)} tasks of {name}"
            if key not in cached:
                print(key, file=sys.stderr)
                tried = [score(tasks, *answer) for answer in answers(tasks)]
                cached[key] = min(tried, key=lambda result: result["loss"])
                lines = (f" {json.dumps(k)}: {json.dumps(v)}" for k, v in sorted(cached.items()))
                cache.write_text("{\n" + ",\n".join(lines) + "\n}\n")
            results[peer][name] = cached[key]
    return results


def run_tidecast(binary: str, model: str, tasks: list[Task]) -> Result:
    """Each task is a series of its own that ends at the origin. Replaying two gives the time."""

    def run(arguments: list[str], some: list[Task]) -> tuple[list[bytes], float]:
        rows = [
            f"{number},{at},{value}\n"
            for number, task in enumerate(some)
            for at, value in zip(task.times, task.history.tolist(), strict=True)
        ]
        file = ("series,time,value\n" + "".join(rows)).encode()
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        output = subprocess.check_output([binary, *arguments, "--model", model, "-"], input=file)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return output.splitlines(), after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    lines, _ = run(["forecast", "--format", "jsonl"], tasks)
    messages = sorted(map(json.loads, lines), key=lambda message: int(message["series"]))
    quantiles = np.array([[m["forecast"]["quantiles"][str(p)] for p in LEVELS] for m in messages])
    lines, seconds = run(["replay"], tasks[:2])
    forecasts = sum(b'"quantiles":' in line for line in lines)
    return score(tasks, "defaults", Answer(quantiles, seconds / forecasts))


def overall(by_set: dict[str, Result]) -> tuple[float, float]:
    """Geometric means of the loss and of the seconds."""
    results = by_set.values()
    return geometric_mean(r["loss"] for r in results), geometric_mean(r["seconds"] for r in results)


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def print_table(results: Results) -> None:
    columns = results.values()
    rows = [["", *results], ["---"] * (1 + len(results))]
    rows.append(["**CPU time a forecast**", *(duration(overall(c)[1]) for c in columns)])
    rows.append(["**Loss, all sets**", *(f"{overall(c)[0]:.3f}" for c in columns)])
    rows += [[name, *(f"{c[name]['loss']:.3f}" for c in columns)] for name in next(iter(columns))]
    for row in rows:
        print("|", " | ".join(row), "|")


def draw(results: Results, path: Path) -> None:
    figure, axes = plt.subplots(figsize=(7, 3.8), layout="constrained")
    for name, by_set in results.items():
        mean_loss, seconds = overall(by_set)
        colour = "#555555" if name in PEERS else "#0b6fb8"
        axes.scatter(seconds, mean_loss, color=colour, s=45, zorder=2)
        # A label goes to the left of its point if another point is in the way.
        crowded = any(
            abs(other_loss - mean_loss) < 0.01 and seconds < other_seconds < 30 * seconds
            for other_loss, other_seconds in map(overall, results.values())
        )
        shift, side = ((-7, 0), "right") if crowded else ((7, 0), "left")
        point = (seconds, mean_loss)
        axes.annotate(name, point, shift, textcoords="offset points", ha=side, va="center", color=colour)
    axes.set_xscale("log")
    axes.set_xlim(right=8 * axes.get_xlim()[1])
    axes.margins(y=0.12)
    axes.xaxis.set_major_formatter(lambda seconds, _: duration(seconds))
    axes.set_xlabel("CPU time a forecast")
    axes.set_ylabel("Pinball loss ÷ repeating the last reading")
    axes.set_title("Lower is more accurate, left is cheaper", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.savefig(path, dpi=150)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tidecast", help="the binary")
    parser.add_argument("data", type=Path, help="folder of series,time,value files, *.csv.gz")
    parser.add_argument("--models", nargs="+", default=["nggp"], help="tidecast's, by name or path")
    parser.add_argument("--tasks", type=int, default=16, help="tasks from each file")
    parser.add_argument("--cache", type=Path, default=HERE / "results.json", help="peers' results")
    parser.add_argument("--chart", type=Path, default=HERE.parents[1] / "docs" / "peers.png")
    args = parser.parse_args()

    files = sorted(args.data.glob("*.csv.gz"))
    sets = {f.name.removesuffix(".csv.gz"): tasks for f in files if (tasks := cut(f, args.tasks))}
    if not sets:
        parser.error(f"{args.data} has no *.csv.gz file with a regular series")
    results = {
        f"tidecast {Path(model).stem}": {
            name: run_tidecast(args.tidecast, model, tasks) for name, tasks in sets.items()
        }
        for model in args.models
    }
    results |= run_peers(sets, args.cache)
    print_table(results)
    draw(results, args.chart)


if __name__ == "__main__":
    main()
