import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from support.host_cupy import HostCupy

from complexcell.backends import selection
from complexcell.backends.cpu import Cpu
from complexcell.backends.cuda import Cuda
from complexcell.data.dataset import Dataset
from complexcell.data.preprocessing import Preprocessing
from complexcell.errors import InputError
from complexcell.inference.config import CONFIG
from complexcell.registry import get_estimator_class
from complexcell.training.auto import AutoRecipe

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def test_data():
    if "COMPLEXCELL_TEST_DATA" not in os.environ:
        pytest.skip("COMPLEXCELL_TEST_DATA is not set")
    return Path(os.environ["COMPLEXCELL_TEST_DATA"]).absolute()


@pytest.fixture(scope="session")
def bundle():
    return ROOT / "workflow/resources/mnist-draw.npz"


@pytest.fixture(scope="session")
def digits(bundle):
    """The paper's 5,000 + 5,000 binary digits."""
    return Preprocessing().apply_to_dataset(Dataset.load(bundle))


@pytest.fixture(params=["scm", "ccm"])
def name(request):
    return request.param


@pytest.fixture
def Model(name):
    return get_estimator_class(name)


@pytest.fixture(scope="session")
def host_build(tmp_path_factory):
    if sys.platform != "linux" or not shutil.which("g++"):
        pytest.skip("running the CUDA kernels on the CPU needs Linux and g++")
    return tmp_path_factory.mktemp("cuda")


@pytest.fixture
def forget_probe():
    """What was found out about the GPU is remembered, and must not pass from test to test."""

    def forget():
        selection._gpu_fault.cache_clear()
        selection._say_once.cache_clear()

    forget()
    yield forget
    forget()


@pytest.fixture
def host_cupy(host_build, monkeypatch, forget_probe):
    cupy = HostCupy(host_build)
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    return cupy


@pytest.fixture
def gpu():
    """Skips only if there is no GPU. A GPU on which the kernels fail must fail the tests."""
    try:
        import cupy

        cupy.cuda.runtime.getDeviceProperties(0)
    except Exception:
        pytest.skip("there is no GPU, or no CuPy")


@pytest.fixture(params=["host_cupy", pytest.param("gpu", marks=pytest.mark.gpu)])
def any_cupy(request):
    request.getfixturevalue(request.param)


ON_GPU = [pytest.param(name, marks=pytest.mark.gpu) for name in ("gpu", "gpu+tiles")]


@pytest.fixture(params=["cpu", "host_cupy", "host_cupy+tiles", *ON_GPU])
def device(request):
    if request.param == "cpu":
        return Cpu()
    fixture, _, always_tiles = request.param.partition("+")
    request.getfixturevalue(fixture)
    return Cuda(row_work=0) if always_tiles else Cuda()


@pytest.fixture(params=["numpy", pytest.param("cupy", marks=pytest.mark.gpu)])
def backend(request):
    """For work that is too large for the kernels' host build."""
    if request.param == "cupy":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def configure_inference(monkeypatch):
    def configure(**changes):
        for name, value in vars(replace(CONFIG, **changes)).items():
            monkeypatch.setitem(vars(CONFIG), name, value)

    return configure


@pytest.fixture
def configure_recipe(monkeypatch):
    def configure(**changes):
        monkeypatch.setattr(AutoRecipe, "config", replace(AutoRecipe.config, **changes))

    return configure


@pytest.fixture
def refused():
    return lambda match: pytest.raises(InputError, match=match)


@pytest.fixture(scope="session")
def raw(bundle):
    """Grey digits, 12 + 4 of each class."""
    return Dataset.load(bundle).select(slice(120), slice(40))
