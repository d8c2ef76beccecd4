"""The methods that tables and figures compare, and what they are called there."""

from complexcell.registry import MODELS

LABELS = {
    **{name: entry.label for name, entry in MODELS.items()},
    "identities": "Identities",
    "attributes": "Attributes",
    "pca": "PCA",
    "pixels": "Pixels",
    "lsi": "LSI",
    "tfidf": "TF-IDF",
    **{f"{name}_slow": f"{entry.label}, slow code" for name, entry in MODELS.items()},
    "ccm_pretrained": "CCM, before fine-tuning",
    "ccm_more_cd1": "CCM, more CD-1 instead",
    "scm_finetuned": "SCM, fine-tuned",
    "independent": "Independent pixels",
    "mixture": "Bernoulli mixture",
    "pairwise": "Pairwise model",
    "commonest": "The commonest value",
    "clean": "Clean",
    "nothing": "Damaged",
    "median": "Median filter",
    "neighbours": "Neighbours",
}


def has_seed(method: str) -> bool:
    """A trained model's results depend on its seed. A baseline has one result."""
    return method.split("_")[0] in MODELS
