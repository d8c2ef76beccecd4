import numpy as np

from complexcell.backends.matrices import Bits
from complexcell.backends.state import State
from complexcell.models.bound import BoundModel
from complexcell.models.ccm import ComplexCells
from complexcell.models.layer import Layer
from complexcell.models.scm import SimpleCells


def add(state, name, values):
    """Booleans become bits, and anything else reals."""
    values = np.atleast_2d(values)
    return (state.bits if values.dtype == bool else state.reals)(name, values.shape, values)


def compute(device, function, *inputs, key=0, time=0, precision=np.float32, state=None):
    """The result of `function(program, *matrices)`, whose padding must be zero."""
    state = state or State(device, precision)
    matrices = [add(state, f"input {i}", values) for i, values in enumerate(inputs)]

    def write_program(p):
        result = function(p, *matrices)
        new = state.bits if isinstance(result, Bits) else state.reals
        p.assign(new("result", result.shape), result)

    state.compile(write_program, key)(1, time)
    result, stored = state.read("result"), device.read(state._buffers[state.matrices["result"]])
    n_stored = np.bitwise_count(stored) if stored.dtype == np.uint64 else stored != 0
    assert n_stored.sum() == np.count_nonzero(result), "the padding must stay zero"
    return result


def bind_model(parameters, device):
    return BoundModel(
        SimpleCells if "W" in parameters else ComplexCells,
        parameters,
        device,
        Layer.from_bit_count(len(parameters["alpha"])),
    )
