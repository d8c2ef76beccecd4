"""The time of one update by the paper's recipe: against the peers, and launch by launch."""

import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple
from unittest import mock

import numpy as np

from complexcell.backends.cuda.runner import Runner
from complexcell.models.rows import Rows
from complexcell.training.trainer import Trainer
from gpu_check.common import (
    ESTIMATORS,
    Options,
    format_header,
    format_row,
    load_digits,
    measure_seconds,
)
from gpu_check.peers import LEARNING_RATE, PEERS, Train

REPEAT_COUNT = 3


class Shape(NamedTuple):
    side: int  # of the images
    n_hidden: int
    batch_size: int
    update_count: int  # in one timed call

    def __str__(self) -> str:
        return f"{self.side**2:,} x {self.n_hidden:,}, batch {self.batch_size:,}"


SHAPES = [
    Shape(14, 49, 100, 2000),
    Shape(28, 500, 100, 2000),
    Shape(28, 500, 1000, 500),
    Shape(64, 2048, 4096, 50),
]


def time_updates(options: Options) -> Iterator[str]:
    """An update of both models and of each peer, at four shapes."""
    device = "cuda" if options.backend == "cupy" else "cpu"
    builders = {name: partial(build_trainer, name, backend=options.backend) for name in ESTIMATORS}
    builders |= {name: partial(build, device=device) for name, build in PEERS.items()}
    shapes, timings = _select_shapes(options), {}
    yield from format_header("Microseconds an update", *shapes)
    for name, build in builders.items():
        try:
            timings[name] = np.array([_time_update(build, shape) for shape in shapes])
        except Exception as error:  # a missing or broken peer must not hide the others
            if name not in PEERS:
                raise
            yield format_row(name, f"{type(error).__name__}: {error}".splitlines()[0])
        else:
            yield format_row(name, *(f"{value:,.1f}" for value in timings[name]))
    if peer_timings := [timings[name] for name in PEERS if name in timings]:
        ratios = np.min(peer_timings, axis=0) / timings["SCM"]
        yield format_row("Fastest peer / SCM", *(f"{ratio:.2f}" for ratio in ratios))


def profile_launches(options: Options) -> Iterator[str]:
    """Each launch of an update, replayed alone as a CUDA graph."""
    yield from format_header("Model", "Shape", "Launch", "Microseconds")
    for shape in _select_shapes(options):
        for name in ESTIMATORS:
            x = load_digits(shape.side).x_train
            with mock.patch.object(Runner, "__call__", autospec=True, wraps=Runner.__call__) as spy:
                build_trainer(name, x, shape.n_hidden, shape.batch_size, "cupy")(1)
            runner, repeat_count = spy.call_args.args[0], max(shape.update_count // 10, 1)
            for launch in runner.launches:
                graph = runner.capture_graph([launch], repeat_count)

                def replay(graph: object = graph, runner: Runner = runner) -> None:
                    graph.launch()
                    runner.synchronize()

                microseconds = 1e6 * _measure_median(replay) / repeat_count
                yield format_row(name, shape, launch.label, f"{microseconds:,.1f}")


def build_trainer(name: str, x: np.ndarray, n_hidden: int, batch_size: int, backend: str) -> Train:
    """Like a peer's builder. The time includes shuffling the batches and uploading their order."""
    estimator = ESTIMATORS[name](n_hidden, recipe="paper", batch_size=batch_size, backend=backend)
    estimator.set_params(learning_rate=LEARNING_RATE, n_updates=10**9, random_state=0, n_threads=1)
    recipe = estimator._create_recipe(rows := Rows.from_array(x))
    settings = recipe.resolve_settings(rows)
    model = recipe.loop.bind_model(recipe.create_state(settings, rows))
    trainer = Trainer(model, rows, recipe.create_phase(settings, rows), seed=0)

    def train(update_count: int) -> np.ndarray:
        trainer.advance(update_count)
        return trainer.state.read("alpha")

    return train


def _select_shapes(options: Options) -> list[Shape]:
    shapes = SHAPES[:2] if options.is_quick else SHAPES
    return [shape._replace(update_count=options.scale_count(shape[-1])) for shape in shapes]


def _time_update(build: Callable[[np.ndarray, int, int], Train], shape: Shape) -> float:
    train = build(load_digits(shape.side).x_train, shape.n_hidden, shape.batch_size)
    seconds = _measure_median(partial(train, shape.update_count))
    if not np.isfinite(train(shape.update_count)).all():
        raise FloatingPointError(f"Training diverged at the shape {shape}.")
    return 1e6 * seconds / shape.update_count


def _measure_median(function: Callable[[], object]) -> float:
    function()  # compiles
    return statistics.median(measure_seconds(function) for _ in range(REPEAT_COUNT))
