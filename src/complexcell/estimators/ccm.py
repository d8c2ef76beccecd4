"""The complex-cell model as an estimator."""

from dataclasses import dataclass
from typing import Self

from numpy.typing import ArrayLike

from complexcell.estimators.docstrings import fill_docstring
from complexcell.estimators.machine import BoltzmannMachine
from complexcell.models.ccm import ComplexCells
from complexcell.settings import ComplexCellSettings


@fill_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class ComplexCellModel(BoltzmannMachine, ComplexCellSettings):
    """The complex-cell model (CCM): a Boltzmann machine whose units pool squared filter outputs.

    It learns a probability for every row of a table, by way of binary hidden units h:
    P(x, h) is proportional to exp(alpha.x + h.(gamma + V^T u^2)), where u = J x. x has a visible
    unit, or pixel, for each bit and for each state of any other column.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    J_ : ndarray of shape (n_filters, n_pixels)
        The filters.
    V_ : ndarray of shape (n_filters, n_hidden)
        The weight of each filter's squared output in each hidden unit.
    alpha_ : ndarray of shape (n_pixels,)
        The pixels' biases.
    gamma_ : ndarray of shape (n_hidden,)
        The hidden units' biases.
    {attributes}

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from complexcell import ComplexCellModel
    >>> X = load_digits().data > 7
    >>> model = ComplexCellModel(20, n_updates=500, random_state=0).fit(X)
    >>> model.transform(X).shape
    (1797, 20)
    """

    _MODEL_CLASS = ComplexCells
    _SETTINGS_CLASS = ComplexCellSettings

    @classmethod
    def from_arrays(cls, J: ArrayLike, V: ArrayLike, alpha: ArrayLike, gamma: ArrayLike) -> Self:
        """A ready model with these parameters.

        Parameters
        ----------
        J : array-like of shape (n_filters, n_pixels)
        V : array-like of shape (n_filters, n_hidden)
        alpha : array-like of shape (n_pixels,)
        gamma : array-like of shape (n_hidden,)

        Returns
        -------
        model : ComplexCellModel

        Examples
        --------
        >>> model = ComplexCellModel.from_arrays(J=[[1, 1]], V=[[1]], alpha=[0, 0], gamma=[-4])
        >>> model.transform([[1, 1]], code="hidden").round(3)
        array([[0.5]])
        """
        return cls._from_arrays({"J": J, "V": V, "alpha": alpha, "gamma": gamma})
