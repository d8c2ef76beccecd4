"""The GPU path as a whole: compiling, graphs, tiles, the choice of a device, and falling back."""

import errno
import fcntl
import logging
import os
import re
import subprocess
import sys
import tempfile
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import host_cupy as stand_in
from support.marks import fits_a_poor_model
from support.programs import add

from complexcell import ComplexCellModel, SimpleCellModel, load
from complexcell.backends import sizing
from complexcell.backends.cpu import Cpu
from complexcell.backends.cpu.jit import KERNELS
from complexcell.backends.cuda import Cuda, gpus, module
from complexcell.backends.state import State
from complexcell.evaluation.retrieval import retrieve
from complexcell.models.layer import Layer

X = np.random.default_rng(0).random((23, 37)) < 0.4
TINY = {"n_hidden": 6, "n_updates": 4, "batch_size": 11, "random_state": 0, "recipe": "paper"}
needs_cupy = pytest.mark.skipif(not find_spec("cupy"), reason="CuPy is not installed")


@pytest.fixture
def any_work_is_large(monkeypatch):
    monkeypatch.setattr(sizing, "GPU_WORK", 0)
    monkeypatch.setattr(sizing, "GPU_JOB_WORK", 0)


@pytest.fixture
def calls(host_cupy):
    """What CuPy is asked to do once the trial is over. No kernel runs, so any size is quick."""
    for Model in (SimpleCellModel, ComplexCellModel):
        Model(**TINY, backend="cupy").fit(X)
    host_cupy.runs_kernels = False
    host_cupy.calls.clear()
    host_cupy.launches.clear()
    host_cupy.graph_sizes.clear()
    return host_cupy.calls


# Kernels


def test_both_devices_have_the_same_kernels():
    assert module.kernels().keys() == KERNELS.keys()


@needs_cupy
@pytest.mark.parametrize(
    ("architecture", "precision"),
    [
        ("sm_90", "f4"),
        pytest.param("sm_90", "f8", marks=pytest.mark.slow),
        pytest.param("sm_60", "f4", marks=pytest.mark.slow),
    ],
)
def test_nvrtc_compiles_every_kernel_to_work_in_registers(architecture, precision):
    from cupy.cuda import compiler, nvrtc

    if architecture == "sm_60" and nvrtc.getVersion() >= (13, 0):
        architecture = "sm_75"  # its oldest
    program = compiler._NVRTCProgram(module.source(), method="cubin")
    options = *module.options(np.dtype(precision)), "-ftz=true", "--ptxas-options=--verbose"
    binary, _ = program.compile((*options, f"-arch={architecture}"))
    for function in ("play", "play_wide_sweep", "tiled_contrast_bits", "set_time"):
        assert f".text.{function}\0".encode() in binary
    if precision == "f4":  # no chain runs in float64
        assert set(re.findall(r"(\d+) bytes stack frame", nvrtc.getProgramLog(program.ptr))) == {
            "0"
        }


def test_a_sweep_with_more_filters_than_registers(any_cupy):
    rng = np.random.default_rng(0)
    x, weights = rng.random((3, 40)) < 0.5, rng.normal(0, 0.3, (40, 600))
    c = rng.normal(0, 0.1, (3, 600)) * np.where(np.arange(600) < 512, 1, 5)
    inputs = x, c, weights, rng.normal(size=(3, 40))

    def chains(device):
        state = State(device)
        x, c, w, alpha = (add(state, *pair) for pair in zip("xcwa", inputs, strict=True))
        units = Layer.from_bit_count(40).upload(state)
        state.compile(lambda p: p.assign(x, units.sweep(p, x, c, w, alpha)))(6, 3)
        return state.read("x")

    assert_array_equal(chains(Cuda()), chains(Cpu()))


@pytest.mark.parametrize("recipe", ["paper", "auto"])
def test_a_short_run_matches_the_cpu(
    any_cupy, any_work_is_large, Model, recipe, configure_recipe, configure_inference
):
    # Each chain's step costs the host build milliseconds.
    configure_recipe(max_chains=2)
    configure_inference(probe_chains=2, search_steps=1, min_chains_per_component=1, mixing_steps=1)
    settings = TINY | {"n_finetune_updates": 2, "finetune_gibbs_steps": 2, "recipe": recipe}
    gpu, cpu = (Model(**settings, backend=backend).fit(X) for backend in ("auto", "numpy"))
    assert (gpu.backend_, cpu.backend_) == ("cupy", "numpy")
    for name, array in gpu.arrays_.items():
        assert_allclose(array, cpu.arrays_[name], atol=1e-5)
    assert_array_equal(gpu.sample(X[:5], 9, random_state=1), cpu.sample(X[:5], 9, random_state=1))


# Graphs and tiles


def test_graphs_keep_the_time_and_see_new_values(any_cupy):
    def totals(device):
        state = State(device)
        means, counts = add(state, "means", np.full((2, 9), 0.5)), state.reals("counts", (2, 9))
        run = state.compile(lambda p: p.tally(counts, p.bernoulli(p.absolute(means))), key=7)
        run(2 * 256 + 16 + 3, 2**32 - 70)
        state.write("means", np.full((2, 9), -0.1))
        run(16, 5)
        return state.read("counts")

    assert_array_equal(totals(Cuda()), totals(Cpu()))


def test_the_host_does_little_in_the_papers_schedule(host_cupy, calls, digits):
    model = ComplexCellModel(49, n_updates=300_000, recipe="paper", backend="cupy")
    model.fit(digits.x_train)
    assert calls.total() < model.n_updates_ / 10
    assert max(host_cupy.graph_sizes) == 256 * 4, "an update is four nodes"


def test_the_default_recipe_fills_a_card_and_seldom_visits(host_cupy, calls, Model, monkeypatch):
    monkeypatch.setattr(
        "complexcell.training.auto.AutoRecipe._finalize", lambda _, s, *a: (s, None)
    )
    x = np.random.default_rng(0).random((70_000, 12)) < 0.2
    model = Model(8, n_updates=10_000, weight_decay=0.01, backend="cupy")
    model.set_params(**{"negative_pooling": 0} if model.name == "ccm" else {}).fit(x)
    assert model.settings_["batch_size"] == 1024
    assert calls.total() < 12_000 and calls["get"] + calls["set"] < 1500
    sizes = [sizing.auto_batch_size(n, on_gpu=True) for n in (100, 5000, 20_000, 10**7)]
    assert sizes == [64, 64, 256, 1024] and sizing.auto_batch_size(10**7, on_gpu=False) == 64


def test_large_products_are_cut_into_tiles(host_cupy, calls, Model, name):
    x = np.random.default_rng(0).random((1000, 784)) < 0.2
    Model(500, batch_size=1000, recipe="paper", backend="cupy").partial_fit(x)
    n_tiled = sum(n for kernel, n in host_cupy.launches.items() if kernel.startswith("tiled"))
    assert n_tiled == {"scm": 4, "ccm": 10}[name]


@pytest.mark.filterwarnings("ignore:log Z is unreliable")
@pytest.mark.parametrize(
    "work",
    [
        lambda model, n: model.sample(X, n),
        lambda model, n: model.restore(X, 0.1, n_steps=n),
        lambda model, n: model.log_partition(X, method="ais", n_temperatures=n),
    ],
    ids=["sample", "restore", "log_partition"],
)
def test_longer_chains_make_no_more_copies(host_cupy, work):
    model, copies = ComplexCellModel(**TINY, backend="cupy").fit(X), []
    host_cupy.runs_kernels = False
    for n_steps in (10, 400):
        host_cupy.calls.clear()
        work(model, n_steps)
        copies.append([host_cupy.calls[call] for call in ("get", "set", "allocate")])
    assert copies[0] == copies[1] and host_cupy.calls["launch graph"]


def test_the_stand_in_keeps_the_rules_of_capture(host_cupy):
    cupy, start = host_cupy, host_cupy.zeros((1, 1), np.int64)
    built = cupy.RawModule(code=module.source(), options=module.options(np.dtype("f4")))
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        built.get_function("set_time")((1,), (1,), (start, np.int64(7)))
        for forbidden in (
            lambda: cupy.zeros((1, 1), float),
            lambda: start.set(np.ones((1, 1), np.int64)),
            start.get,
            stream.synchronize,
        ):
            with pytest.raises(stand_in.CudaError, match="during a capture"):
                forbidden()
        graph = stream.end_capture()
    assert start.get() == 0
    graph.launch()
    assert start.get() == 7


# Choosing a device


@fits_a_poor_model
def test_auto_does_not_import_cupy_at_the_papers_size(monkeypatch, forget_probe, Model, digits):
    monkeypatch.setattr(Cuda, "__init__", lambda *_, **__: pytest.fail("it would import CuPy"))
    x = digits.x_train
    model = Model(49, n_updates=3).fit(x)
    model.transform(x), model.free_energy(x), model.sample(x, 1), model.restore(x, 0.1, n_steps=1)
    assert model.backend_ == "numpy"


def test_auto_takes_the_gpu_for_large_and_long_work():
    large = 784 * 500 * 100
    assert sizing.wants_gpu("auto", large) and sizing.wants_gpu("auto", large, 10_000)
    assert not sizing.wants_gpu("auto", large, 1) and not sizing.wants_gpu("numpy", large)
    assert sizing.wants_gpu("cupy", 1, 1)
    assert (sizing.gpu_seats(large), sizing.gpu_seats(10 * large)) == (1, sizing.SEATS_PER_GPU)


def test_restoring_flips_counts_every_step_towards_the_gpu(host_cupy, monkeypatch):
    model = SimpleCellModel(**TINY).fit(X)
    monkeypatch.setattr(sizing, "GPU_WORK", 0)
    monkeypatch.setattr(sizing, "GPU_JOB_WORK", 2 * len(X) * model.W_.size)
    model.restore(X, flip_rate=0.1, n_steps=1)
    assert not host_cupy.launches
    model.restore(X, flip_rate=0.1, n_steps=2)
    assert host_cupy.launches


def test_processes_spread_over_the_cards(host_cupy, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    host_cupy.addresses = [f"0000:{bus}:00.0" for bus in (17, 65, 98)]
    as_new_process = gpus.claim_gpu.__wrapped__
    assert [as_new_process(tuple(host_cupy.addresses)) for _ in range(4)] == [0, 1, 2, 0]
    # The stand-in refuses to mix the memory of two cards.
    assert SimpleCellModel(**TINY, backend="cupy").fit(X).backend_ == "cupy"
    assert host_cupy.contexts == {1}
    host_cupy.cuda.Device(2).use()
    with Cuda().use_gpu():
        assert host_cupy.card == 1
    assert host_cupy.card == 2, "the caller's own choice stands"


def test_a_cards_lock_is_open_for_writing_as_nfs_demands(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    modes = []
    monkeypatch.setattr(
        fcntl, "flock", lambda file, _: modes.append(fcntl.fcntl(file, fcntl.F_GETFL))
    )
    gpus.claim_gpu.__wrapped__(("a", "b"))
    assert [mode & os.O_ACCMODE for mode in modes] == [os.O_WRONLY]


@pytest.mark.parametrize("error_code", [errno.ENOLCK, errno.ENOSYS, errno.EROFS])
def test_gpus_are_used_without_locks(host_cupy, monkeypatch, tmp_path, error_code):
    def fail_to_lock(*_):
        raise OSError(error_code, os.strerror(error_code))

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(fcntl, "flock", fail_to_lock)
    host_cupy.addresses = [f"0000:{bus}:0{error_code}.0" for bus in (17, 65)]
    assert SimpleCellModel(**TINY, backend="cupy").fit(X).backend_ == "cupy"
    assert host_cupy.contexts == {os.getpid() % 2}


@pytest.mark.parametrize(("visible", "n_cards"), [(None, 3), ("2,0", 2), ("", 0), ("-1", 0)])
def test_cards_are_counted_without_cuda(monkeypatch, tmp_path, visible, n_cards):
    monkeypatch.setattr(os, "environ", {"PATH": str(tmp_path), "CUDA_VISIBLE_DEVICES": visible})
    assert gpus.count_gpus.__wrapped__() == 0
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\nprintf 'GPU %s: A card\\n  MIG 1g\\n' 0 1 2")
    (tmp_path / "nvidia-smi").chmod(0o755)
    assert gpus.count_gpus.__wrapped__() == n_cards


# Falling back


def test_a_model_from_the_gpu_works_without_one(
    any_cupy, any_work_is_large, tmp_path, monkeypatch, forget_probe
):
    SimpleCellModel(**TINY, backend="cupy").fit(X).save(tmp_path / "model.npz")
    monkeypatch.setitem(sys.modules, "cupy", None)
    forget_probe()
    model = load(tmp_path / "model.npz")
    assert model.backend_ == "cupy"
    assert model.sample(X, 1).shape == X.shape


def test_without_cupy(any_work_is_large, monkeypatch, forget_probe, caplog, refused):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with caplog.at_level(logging.INFO):
        assert SimpleCellModel(**TINY).fit(X).backend_ == "numpy"
    assert caplog.messages == ["Using the CPU, because CuPy is not installed."]
    with refused("backend is 'cupy', but CuPy is not installed"):
        SimpleCellModel(**TINY, backend="cupy").fit(X)


@pytest.mark.parametrize("part", ["graphs", "tiles"])
@pytest.mark.parametrize(
    ("fault", "reason"),
    [(lambda *_: None, "did not match"), (lambda *_: 1 / 0, "ZeroDivisionError")],
    ids=["wrong", "failing"],
)
def test_the_trial_tries_each_path(
    host_cupy, any_work_is_large, monkeypatch, caplog, Model, part, fault, reason
):
    def launch(library, name, *rest, working=host_cupy._launch):
        return (fault if name.startswith("tiled") else working)(library, name, *rest)

    places = {"graphs": (stand_in.Graph, "launch", fault), "tiles": (host_cupy, "_launch", launch)}
    monkeypatch.setattr(*places[part])
    assert Model(**TINY).fit(X).backend_ == "numpy"
    assert reason in caplog.text


def test_running_out_of_memory_names_the_sizes(host_cupy, monkeypatch, refused):
    def zeros(shape, dtype, allocate=host_cupy.zeros):
        if np.prod(shape) > 10_000:
            raise MemoryError
        return allocate(shape, dtype)

    monkeypatch.setattr(host_cupy, "zeros", zeros)
    with refused("out of memory. Lower batch_size, n_hidden"):
        SimpleCellModel(1000, backend="cupy").fit(X)


@needs_cupy
def test_real_cupy_with_no_usable_device(root):
    code = (
        "from complexcell.backends.selection import select_device;"
        "print(select_device('auto', 1, 10**9, lambda device: 0).NAME)"
    )
    env = os.environ | {"CUDA_VISIBLE_DEVICES": "", "PYTHONPATH": str(root / "src")}
    run = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert run.stdout == "numpy\n"
    assert run.stderr.startswith("Using the CPU, because the GPU cannot be used (CUDA")
    assert run.stderr.count("\n") == 1


@pytest.mark.gpu
def test_the_gpu_learns_as_well_as_the_cpu(gpu, Model, digits):
    scores = []
    for backend in ("cupy", "numpy"):
        model = Model(49, n_updates=30_000, recipe="paper", random_state=0, backend=backend)
        model.fit(digits.x_train)
        queries, database = model.transform(digits.x_test), model.transform(digits.x_train)
        scores.append(retrieve(queries, digits.y_test, database, digits.y_train))
    assert abs(np.mean(scores[0].average_precision - scores[1].average_precision)) < 0.02
