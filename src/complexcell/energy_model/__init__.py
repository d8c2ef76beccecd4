"""Berkes, Turner and Sahani's derivation of the energy model of complex cells.

    y = b W a + noise,  with b ~ Bernoulli(prior) and a ~ N(0, attribute_var I).

`W` is pixels x attributes, each row of `Y` is an image, and `noise_var` is one variance or one
for each pixel. Every cost is linear in the number of pixels. `IdentityModel` learns several such
identities from data.
"""

from complexcell.energy_model.inference import (
    as_ccm_unit,
    attribute_posterior,
    identity_log_odds,
    joint_log_posterior,
    orthonormal_terms,
    sample,
)
lazy from complexcell.energy_model.estimator import IdentityModel

__all__ = [
    "IdentityModel",
    "as_ccm_unit",
    "attribute_posterior",
    "identity_log_odds",
    "joint_log_posterior",
    "orthonormal_terms",
    "sample",
]
