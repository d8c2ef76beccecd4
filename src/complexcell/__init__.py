"""Simple- and complex-cell models of discrete tables, as scikit-learn estimators."""

# Lazy, so that drawing a figure does not wait for scikit-learn.
lazy from complexcell.estimators import load
lazy from complexcell.estimators.ccm import ComplexCellModel
lazy from complexcell.estimators.imputer import Imputer
lazy from complexcell.estimators.scm import SimpleCellModel

__all__ = ["ComplexCellModel", "Imputer", "SimpleCellModel", "load"]
