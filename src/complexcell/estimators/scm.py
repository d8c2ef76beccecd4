"""The simple-cell model as an estimator."""

from dataclasses import dataclass
from typing import Self

from numpy.typing import ArrayLike

from complexcell.estimators.docstrings import fill_docstring
from complexcell.estimators.machine import BoltzmannMachine
from complexcell.models.scm import SimpleCells
from complexcell.settings import SimpleCellSettings


@fill_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class SimpleCellModel(BoltzmannMachine, SimpleCellSettings):
    """The simple-cell model (SCM): a restricted Boltzmann machine for discrete tables.

    It learns a probability for every row of a table, by way of binary hidden units h:
    P(x, h) is proportional to exp(alpha.x + h.(beta + W x)). x has a visible
    unit, or pixel, for each bit and for each state of any other column.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    W_ : ndarray of shape (n_hidden, n_pixels)
        The filters, one for each hidden unit.
    alpha_ : ndarray of shape (n_pixels,)
        The pixels' biases.
    beta_ : ndarray of shape (n_hidden,)
        The hidden units' biases.
    {attributes}

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from complexcell import SimpleCellModel
    >>> X = load_digits().data / 16  # grey levels from 0 to 1 are probabilities
    >>> model = SimpleCellModel(20, n_updates=500, code="hidden", random_state=0).fit(X)
    >>> model.transform(X).shape
    (1797, 20)
    """

    _MODEL_CLASS = SimpleCells
    _SETTINGS_CLASS = SimpleCellSettings

    @classmethod
    def from_arrays(cls, W: ArrayLike, alpha: ArrayLike, beta: ArrayLike) -> Self:
        """A ready model with these parameters.

        Parameters
        ----------
        W : array-like of shape (n_hidden, n_pixels)
        alpha : array-like of shape (n_pixels,)
        beta : array-like of shape (n_hidden,)

        Returns
        -------
        model : SimpleCellModel

        Examples
        --------
        >>> model = SimpleCellModel.from_arrays(W=[[1, -2]], alpha=[0, 0], beta=[0])
        >>> model.transform([[1, 1]])
        array([[-1.]])
        """
        return cls._from_arrays({"W": W, "alpha": alpha, "beta": beta})
