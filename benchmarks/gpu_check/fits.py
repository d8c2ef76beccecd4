"""Whole calls of the public interface."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import yaml

from complexcell import ComplexCellModel
from complexcell.data.images import mnist
from complexcell.data.preprocessing import Preprocessing
from complexcell.evaluation.retrieval import retrieve
from gpu_check.common import (
    ESTIMATORS,
    ROOT,
    Options,
    format_header,
    format_row,
    load_digits,
    measure_seconds,
)
from workflow.support.protocol import SCHEDULE

SEEDS = range(3)
# Image side, hidden units and rows in a step, from the paper's size upwards.
CROSSOVER_SHAPES = [(14, 16, 32), (14, 49, 100), (14, 200, 100), (28, 200, 100), (28, 500, 100)]


def train_paper_models(options: Options) -> Iterator[str]:
    """The paper's whole schedule for three seeds, with the retrieval scores."""
    digits = load_digits(14)
    yield from format_header("Model", "Seed", "Seconds", "mAP")
    for name, estimator_class in ESTIMATORS.items():
        schedule = {key: options.scale_count(n) for key, n in SCHEDULE[name.lower()].items()}
        for seed in SEEDS:
            model = estimator_class(recipe="paper", backend=options.backend, random_state=seed)
            seconds = measure_seconds(model.set_params(**schedule).fit, digits.x_train)
            queries, database = model.transform(digits.x_test), model.transform(digits.x_train)
            scores = retrieve(queries, digits.y_test, database, digits.y_train).average_precision
            yield format_row(name, seed, f"{seconds:.1f}", f"{scores.mean():.3f}")


def train_density_model(options: Options) -> Iterator[str]:
    """The CCM of the preset mnist-density, with its test likelihood. It needs --mnist."""
    if options.mnist_directory is None:
        yield "Skipped, because --mnist is not given."
        return
    images = mnist.read_directory(options.mnist_directory)
    images = images.select(slice(200), slice(20)) if options.is_quick else images
    digits = Preprocessing(28, "random").apply_to_dataset(images).with_test_bits(seed=0)
    preset = yaml.safe_load((ROOT / "workflow/presets/mnist-density.yaml").read_bytes())["ccm"]
    preset["n_updates"] = options.scale_count(preset["n_updates"])
    model = ComplexCellModel(**preset, backend=options.backend, random_state=0)
    yield f"Training took {measure_seconds(model.fit, digits.x_train):.1f} s."
    yield f"The test digits have {model.likelihood_bounds(digits.x_test)}."


def time_default_model(options: Options) -> Iterator[str]:
    """The default CCM's main methods, on the 28 x 28 digits."""
    digits = load_digits(3 if options.is_quick else 28)
    is_missing = np.random.default_rng(0).random(digits.x_test.shape) < 0.2
    incomplete = np.where(is_missing, np.nan, digits.x_test)[:1000]
    model = ComplexCellModel(backend=options.backend, random_state=0)
    model.set_params(n_updates=10 if options.is_quick else None)
    arguments = {"fit": digits.x_train, "impute": incomplete, "log_partition": digits.x_test}
    yield from format_header("Method", "Seconds")
    for method, argument in arguments.items():
        yield format_row(method, f"{measure_seconds(getattr(model, method), argument):.1f}")


def measure_crossover(options: Options) -> Iterator[str]:
    """The same training on both backends, by which `backends/sizing.py` is set."""
    update_count = options.scale_count(1000)
    yield from format_header(
        "Model", "Multiply-adds a step", "Backend", "First fit, s", "Fit, s", "An update, µs"
    )
    for name, estimator_class in ESTIMATORS.items():
        for side, n_hidden, batch_size in CROSSOVER_SHAPES[: 2 if options.is_quick else None]:
            x = load_digits(side).x_train[:1000]
            create_model = partial(estimator_class, n_hidden, recipe="paper", batch_size=batch_size)
            for backend in dict.fromkeys([options.backend, "numpy"]):
                first, short, long = (
                    measure_seconds(create_model(backend=backend, n_updates=count).fit, x)
                    for count in (update_count, update_count, 3 * update_count)
                )
                microseconds = 1e6 * (long - short) / (2 * update_count)
                flop_count = batch_size * create_model().count_weights(side**2)
                timings = f"{first:.2f}", f"{short:.2f}", f"{microseconds:,.0f}"
                yield format_row(name, f"{flop_count:,}", backend, *timings)
