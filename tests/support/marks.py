import pytest

# For tests of mechanics, whose models get noise or a few updates. `fit` is right to warn of those.
fits_a_poor_model = pytest.mark.filterwarnings(
    "ignore:On held-out rows, the model is no better",
    "ignore:The model's samples do not match",
)
