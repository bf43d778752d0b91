"""Cuts forecasting tasks from `series,time,value` files, and scores quantiles against them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]

HISTORY, HORIZON = 4096, 24
LEVELS = np.arange(1, 10) / 10
# A task's last readings, and all that follow them, must lie on the series' grid.
UNBROKEN = 16
# Multiples of it spread evenly over a series, and fall in step with no season.
GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Task:
    times: list[str]
    history: Array
    truth: Array
    step: float
    scale: float

    def season(self) -> int:
        """Steps in a day, or in a week of daily readings; 1 if the history holds too few."""
        day = round(86400 / self.step)
        if day == 1:
            return 7
        return day if 2 * day <= len(self.history) else 1


@dataclass(frozen=True)
class Answer:
    """Quantiles by task, level and step, and the CPU seconds that one forecast takes."""

    quantiles: Array
    seconds: float


class Series:
    def __init__(self, rows: pd.DataFrame) -> None:
        self.times, self.values = rows["time"].tolist(), rows["value"].to_numpy(float)
        gaps = pd.to_datetime(rows["time"], format="ISO8601").diff().dt.total_seconds()[1:]
        self.step = float(gaps.median())
        self.scale = float(np.abs(self.values - np.median(self.values)).mean())
        on_grid = (gaps - self.step).abs().to_numpy() <= self.step / 10
        spans = np.lib.stride_tricks.sliding_window_view(on_grid, UNBROKEN - 1 + HORIZON)
        ends = np.flatnonzero(spans.all(axis=1)) + UNBROKEN
        self.ends = ends[ends > min(1024, len(self.values) // 2)]
        self.usable = on_grid.mean() > 0.9 and self.scale > 0 and len(self.ends) > 0

    def task(self, position: float) -> Task:
        end = self.ends[int(position * len(self.ends))]
        past = slice(max(end - HISTORY, 0), end)
        truth = self.values[end : end + HORIZON]
        return Task(self.times[past], self.values[past], truth, self.step, self.scale)


def cut(path: Path, count: int) -> list[Task]:
    """Takes tasks from the file's regular series in turn; none if all are irregular."""
    groups = pd.read_csv(path, dtype={"series": str}).groupby("series")
    usable = [series for _, rows in groups if (series := Series(rows)).usable]
    if not usable:
        return []
    return [usable[k % len(usable)].task((k + 1) * GOLDEN_RATIO % 1) for k in range(count)]


def loss(tasks: list[Task], quantiles: Array) -> float:
    """Mean pinball loss, over that of repeating the last reading."""
    truth = np.array([task.truth for task in tasks])[:, None, :]
    scale = np.array([task.scale for task in tasks])[:, None, None]
    last = np.array([task.history[-1] for task in tasks])[:, None, None]

    def pinball(forecast: Array) -> float:
        miss = (truth - forecast) / scale
        return float((miss * (LEVELS[:, None] - (miss < 0))).mean())

    return float(np.nan_to_num(pinball(quantiles) / pinball(last), nan=np.inf))
