"""The scikit-learn face of the models."""

from complexcell.estimators.serialization import read_model
from complexcell.files import StrPath
from complexcell.registry import get_estimator_class
lazy from complexcell.estimators.machine import BoltzmannMachine


def load(path: StrPath) -> BoltzmannMachine:
    """Open a model that `save` or the workflow wrote, in this version or any earlier one.

    Parameters
    ----------
    path : str or path-like
        The model file. Nothing in it is unpickled.

    Returns
    -------
    model : SimpleCellModel or ComplexCellModel

    Examples
    --------
    >>> from complexcell import SimpleCellModel, load
    >>> SimpleCellModel.from_arrays(W=[[1, 2]], alpha=[0, 0], beta=[0]).save("model.npz")
    >>> load("model.npz").W_
    array([[1., 2.]])
    """
    arrays, metadata = read_model(path)
    return get_estimator_class(metadata["model"])._from_file_contents(arrays, metadata)
