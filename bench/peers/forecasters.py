"""The peers. Each yields an answer to the tasks for each of the settings that it is tried with.

A peer imports its library only when it runs, so that cached results need none of them.
"""

import functools
import itertools
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from statistics import NormalDist
from typing import Any

import numpy as np

from tasks import HISTORY, HORIZON, LEVELS, Answer, Array, Task

Answers = Iterator[tuple[str, Answer]]

RCF_VERSION = "4.4.0"


def one_by_one(tasks: list[Task], forecast: Callable[[Task], tuple[Array, float]]) -> Answer:
    quantiles, seconds = zip(*map(forecast, tasks), strict=True)
    return Answer(np.array(quantiles), float(np.mean(seconds)))


def with_own_errors(paths: Array, history: Array) -> Array:
    """Quantiles from point forecasts made at each of the last readings, by their past errors."""
    recent = history[-len(paths) :]
    errors = [recent[ahead:] - paths[:-ahead, ahead - 1] for ahead in range(1, HORIZON + 1)]
    return paths[-1] + np.array([np.quantile(e, LEVELS) for e in errors]).T


def auto_ets(tasks: list[Task]) -> Answers:
    """It has no update that learns, so each forecast is a fit."""
    from statsforecast.models import AutoETS

    columns = ["lo-80", "lo-60", "lo-40", "lo-20", "mean", "hi-20", "hi-40", "hi-60", "hi-80"]

    def forecast(task: Task, readings: int, season: int, errors: str) -> tuple[Array, float]:
        began = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            model = AutoETS(season_length=season, model=errors + "ZZ")
            bands = model.forecast(task.history[-readings:], HORIZON, level=[20, 40, 60, 80])
        return np.array([bands[c] for c in columns]), time.process_time() - began

    # Left to choose (Z), it can take multiplicative errors on spiky series, and then explodes.
    settings = [(n, 1, errors) for n in (16, 64, 512) for errors in "ZA"] + [(HISTORY, 1, "A")]
    if 1 < (day := tasks[0].season()) <= 48:
        settings.append((14 * day, day, "A"))
    for n, season, errors in settings:
        fit = functools.partial(forecast, readings=n, season=season, errors=errors)
        yield f"{n} readings, season {season}, model {errors}ZZ", one_by_one(tasks, fit)


def holt_winters(tasks: list[Task]) -> Answers:
    """It gives point forecasts. The quantiles that we add are not counted in its time."""
    from river.time_series import HoltWinters

    recent = 256

    def forecast(task: Task, settings: dict[str, Any]) -> tuple[Array, float]:
        model, values, paths = HoltWinters(**settings), task.history.tolist(), []
        for value in values[:-recent]:
            model.learn_one(value)
        began = time.process_time()
        for value in values[-recent:]:
            model.learn_one(value)
            paths.append(model.forecast(HORIZON))
        seconds = (time.process_time() - began) / recent
        return with_own_errors(np.array(paths), task.history), seconds

    shapes: list[dict[str, Any]] = [{}, {"beta": 0.01}]
    if (season := min(task.season() for task in tasks)) > 1:
        shapes += [{"beta": 0.001, "gamma": g, "seasonality": season} for g in (0.05, 0.3)]
    for alpha, shape in itertools.product((0.02, 0.1, 0.4, 0.95), shapes):
        settings = {"alpha": alpha} | shape
        name = ", ".join(f"{key} {value}" for key, value in settings.items())
        yield name, one_by_one(tasks, functools.partial(forecast, settings=settings))


@functools.cache
def start_java() -> tempfile.TemporaryDirectory[str]:
    """Fetches the jars with Maven. They last as long as the cached result."""
    import jpype

    jars = tempfile.TemporaryDirectory()
    for part in ("core", "parkservices"):
        artifact = f"software.amazon.randomcutforest:randomcutforest-{part}:{RCF_VERSION}"
        options = [f"-Dartifact={artifact}", f"-DoutputDirectory={jars.name}"]
        subprocess.run(["mvn", "-q", "-B", "dependency:copy", *options], check=True, capture_output=True)
    jpype.startJVM("-XX:+UseSerialGC", classpath=[f"{jars.name}/*"])
    return jars


def rcf_caster(tasks: list[Task]) -> Answers:
    """Older readings only grow its forest; it forecasts at the newest, to calibrate its band."""
    import jpype

    cold = not jpype.isJVMStarted()
    start_java()
    caster_class = jpype.JClass("com.amazon.randomcutforest.parkservices.RCFCaster")
    transforms = jpype.JClass("com.amazon.randomcutforest.config.TransformMethod")
    older, recent = 1024, 128
    # It gives a median and an 80% band; the other deciles lie between them as a Gaussian's would.
    reach = np.array([NormalDist().inv_cdf(p) / NormalDist().inv_cdf(0.9) for p in LEVELS])[:, None]

    def forecast(task: Task, shingle: int, transform: str) -> tuple[Array, float]:
        builder = caster_class.builder().dimensions(shingle).shingleSize(shingle).numberOfTrees(30)
        builder.transformMethod(transforms.valueOf(transform)).transformDecay(0.02).randomSeed(1)
        caster = builder.forecastHorizon(HORIZON).errorHorizon(recent).build()
        preprocessor, forest = caster.getPreprocessor(), caster.getForest()
        readings = list(enumerate(task.history[-older - recent :].tolist()))
        for at, value in readings[:-recent]:
            point = preprocessor.getScaledShingledInput([value], at, None, forest)
            preprocessor.update([value], point, at, None, forest)
        began = time.process_time()
        bands = [caster.process([y], at).getTimedForecast().rangeVector for at, y in readings[-recent:]]
        seconds = (time.process_time() - began) / recent
        paths = np.array([band.values for band in bands], dtype=float)
        below, above = paths[-1] - np.array(bands[-1].lower), np.array(bands[-1].upper) - paths[-1]
        own = paths[-1] + reach * np.where(reach < 0, below, above)
        return np.array([own, with_own_errors(paths, task.history)]), seconds

    for shingle, transform in ((24, "NORMALIZE"), (8, "NORMALIZE_DIFFERENCE")):
        run = functools.partial(forecast, shingle=shingle, transform=transform)
        if cold:
            run(tasks[0])  # Lets the JVM compile it.
        both = one_by_one(tasks, run)
        for i, band in enumerate(("its own band", "quantiles of its errors")):
            yield f"shingle {shingle}, {transform}, {band}", Answer(both.quantiles[:, i], both.seconds)


@functools.cache
def load_chronos() -> Any:
    import torch
    from chronos import BaseChronosPipeline

    torch.set_num_threads(1)
    return BaseChronosPipeline.from_pretrained("amazon/chronos-2", device_map="cpu")


def chronos(tasks: list[Task]) -> Answers:
    import torch

    pipeline = load_chronos()
    for readings in (512, HISTORY):
        inputs = [torch.tensor(task.history[-readings:]) for task in tasks]
        began = time.process_time()
        quantiles, _ = pipeline.predict_quantiles(inputs, HORIZON, LEVELS.tolist(), batch_size=8)
        seconds = (time.process_time() - began) / len(tasks)
        yield f"{readings} readings", Answer(np.array([q[0].T.numpy() for q in quantiles]), seconds)


PEERS: dict[str, Callable[[list[Task]], Answers]] = {
    "River Holt-Winters": holt_winters,
    "StatsForecast AutoETS": auto_ets,
    "Chronos-2": chronos,
    "RCFCaster": rcf_caster,
}
