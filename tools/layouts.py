"""How the docs show each table of `results/reference/`."""

import json
from collections import ChainMap
from dataclasses import asdict, fields
from typing import Any

import pandas as pd

from complexcell.estimators.base import BaseBoltzmannMachine
from complexcell.evaluation.methods import LABELS
from workflow.support.protocol import SETTINGS, settled

CLAIMS = {
    "high-recall": "The CCM beats the SCM at large recall",
    "most-recall": "The CCM is best over most of the recall range",
    "low-recall": "The CCM trails the SCM at the smallest recall",
    "pca-like-scm": "PCA's curve is almost the SCM's",
    "pca-29": "29 components are PCA's best (to within 0.005 of mAP)",
    "knn": "The SCM wins 1-NN, and the CCM's 4-NN is best of all",
    "filters": "`W` shows spots, and some of `J` is Gabor-like",
    "recognisable": "Samples stay digits, but change class",
    "strokes": "The CCM's samples have cleaner strokes",
    "finetuning": "Fine-tuning helps the CCM, and not the SCM",
    "converged": "300,000 updates converge",
}
STANDARD = {
    "independent": "Independent columns",
    "bernoulli_rbm": "`BernoulliRBM`, tuned",
    "scm": "`SimpleCellModel()`",
    "ccm": "`ComplexCellModel()`",
}
FILLERS = {
    "commonest": "The commonest value",
    "missforest": "missForest",
    "miceforest": "`miceforest`",
    "ccm": "`ComplexCellModel()`",
}


def settings() -> pd.DataFrame:
    """The models' keys in the config, as the library describes them."""
    declared = {name: {f.name: f for f in fields(kind)} for name, kind in SETTINGS.items()}
    paper = {
        name: settled(name, asdict(kind()) | {"recipe": None, "n_finetune_updates": None}, True)
        | {key: value for key, value in kind.get_paper_values().items() if key.endswith("_rate")}
        for name, kind in SETTINGS.items()
    }
    return pd.DataFrame(
        {
            "Key": f"`{key}`",
            "Meaning": field.metadata["description"].replace("None", "`null`"),
            **{
                f"The paper's {LABELS[name]}": json.dumps(values[key]).strip('"')
                if key in values
                else ""
                for name, values in paper.items()
            },
        }
        for key, field in ChainMap(*declared.values()).items()
    )


def options() -> pd.DataFrame:
    """What the estimators take besides."""
    return pd.DataFrame(
        {
            "Option": f"`{f.name}`",
            "Default": f"`{f.default!r}`".replace("'", '"'),
            "Meaning": f.metadata["description"].replace("|", "given"),
        }
        for f in fields(BaseBoltzmannMachine)
    )


def retrieval(t: pd.DataFrame) -> pd.DataFrame:
    columns = {"map": "mAP", "precision_at_recall_0.5": "Precision at recall 0.5", "knn_1": "1-NN"}
    scores = {title: _format(t[name], ".3f") for name, title in columns.items()}
    return pd.DataFrame({"Code": t["method"].map(LABELS), **scores})


def verdicts(t: pd.DataFrame) -> pd.DataFrame:
    verdict = t["verdict"].replace("fails", "**fails**")
    return pd.DataFrame({"The paper says": t["claim"].map(CLAIMS), "Verdict": verdict})


def evidence(t: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "Claim": t["claim"].map("`{}`".format).mask(t["claim"].duplicated()),
            "Statistic": t["statistic"],
            "Value (95% interval)": _interval(t[["estimate", "low", "high"]], ".3g"),
            "Claimed": t["claimed"],
            "Verdict": t["verdict"],
        }
    )
    if "runner_up_verdict" in t:
        other = _format(t["runner_up_estimate"], ".3g")
        table["With the runner-up"] = other + (", " + t["runner_up_verdict"]).fillna("")
    return table


def likelihood(t: pd.DataFrame) -> pd.DataFrame:
    t = t[t["method"].isin(LABELS)]
    return pd.DataFrame(
        {
            "Model": t["method"].map(LABELS),
            "Nats an image": _interval(t[["log_likelihood", "low", "high"]], ".1f"),
            **({"In reverse": _format(t["reverse"], ".1f")} if "reverse" in t else {}),
            "Fewest effective samples": _format(t["fewest_effective"], ".0f"),
            "Reliable": t["is_reliable"].map({True: "yes", False: "**no**"}),
        }
    )


def codes(t: pd.DataFrame) -> pd.DataFrame:
    plain, reranked = (t[t["ranking"] == r].set_index("method") for r in ("cosine", "diffusion"))
    return pd.DataFrame(
        {
            "Code": plain.index.map(LABELS),
            "mAP": _interval(plain[["map", "map_low", "map_high"]], ".3f"),
            "mAP, re-ranked": _interval(reranked[["map", "map_low", "map_high"]], ".3f"),
            "1-NN, either way": _interval(plain[["knn_1", "knn_1_low", "knn_1_high"]], ".3f"),
        }
    )


def denoising(t: pd.DataFrame) -> pd.DataFrame:
    damage = _format(t["level"], ".0%") + t["task"].map({"flip": " flipped", "block": " missing"})
    t = t.assign(Method=t["method"].map(LABELS), damage=damage, error=_format(t["error"], ".2%"))
    return t.pivot_table("error", "Method", "damage", "first", sort=False).reset_index()


def probe(t: pd.DataFrame) -> pd.DataFrame:
    rows = [t["model"].map(LABELS).rename("Model"), t["background"].rename("Background")]
    counts = pd.crosstab(rows, t["kind"].str.capitalize())
    return counts.assign(
        **{"Median F1/F0": _format(t["f1_f0"].groupby(rows).median(), ".2f")}
    ).reset_index()


def cells(t: pd.DataFrame) -> pd.DataFrame:
    t = t[t["background"] == "mean image"]
    by_energy = t[["complex_by_energy", "worst_seed", "best_seed"]].dropna()
    return pd.DataFrame(
        {
            "Units": t["model"].map(LABELS) + ", " + t["condition"],
            "Complex, by the energy test": _interval(by_energy, ".0%"),
            "Complex, by the probe": _format(t["complex"], ".0%"),
            "Simple": _format(t["simple"], ".0%"),
            "Selectivity": _format(t["selectivity"], ".2f"),
            "Gain, nats a frame": _format(t["gain"], ".1f"),
        }
    )


def speed(t: pd.DataFrame) -> pd.DataFrame:
    rivals = {"scikit_learn": "scikit-learn", "one_thread": "one thread"}
    ratios = {f"Times {name}": _format(t[key] / t["ours"], ".1f") for key, name in rivals.items()}
    time = (
        t["ours"].map(lambda n: f"{n:,.2f} µs" if n < 1e5 else f"{n / 1e6:.2f} s")
        + " a "
        + t["unit"]
    )
    time = time.str.replace(" a u", " an u").str.replace(" a i", " an i")
    return pd.DataFrame({"Work": t["work"], "Threads": t["threads"], "Time": time, **ratios})


def headline_speed(t: pd.DataFrame) -> pd.DataFrame:
    is_headline = t["work"].str.endswith(("196 x 49, batch 100", "784 x 500, batch 100"))
    return speed(t[is_headline & (t["threads"] == 1)])[["Work", "Time", "Times scikit-learn"]]


def end_to_end(t: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Work": t["work"],
            "Seconds": _format(t["seconds"], ".1f"),
            "Largest process, MB": _format(t["peak_mb"], ".0f"),
        }
    )


def classifying(t: pd.DataFrame) -> pd.DataFrame:
    runs = t.groupby("encoder", sort=False)
    accuracy = _interval(runs["accuracy"].agg(["mean", "min", "max"]), ".3f")
    table = {"Accuracy (range)": accuracy, "Seconds": _format(runs["seconds"].mean(), ".2f")}
    return pd.DataFrame(table).rename("`{}`".format).reset_index(names="Encoder")


def standard(t: pd.DataFrame) -> pd.DataFrame:
    """The worst seed stands for a method. A star marks one with any figure that is not reliable."""
    runs = t.groupby(["method", "data"], sort=False)
    cells = _format(runs["value"].min(), ".2f") + runs["is_reliable"].all().map(
        {True: "", False: "\\*"}
    )
    table = cells.unstack().reindex(STANDARD).dropna(how="all").rename(STANDARD)
    return table.reset_index(names="Model")


def headline_standard(t: pd.DataFrame) -> pd.DataFrame:
    return standard(t[t["method"] != "scm"])


def standard_details(t: pd.DataFrame) -> pd.DataFrame:
    t = t[t["method"].isin(SETTINGS)].assign(gap=t["upper"] - t["lower"])
    runs = t.groupby([t["data"].rename("Data"), t["method"].map(LABELS).rename("Model")])
    columns = {
        "Hidden units": ("n_hidden", ".0f"),
        "Gap between the estimates": ("gap", ".2f"),
        "Worst column's error": ("column_error", ".3f"),
        "Seconds to fit": ("seconds", ".0f"),
        "Seconds to estimate": ("bounds_seconds", ".0f"),
    }
    return _worst(runs, columns).reset_index()


def mixtures(t: pd.DataFrame) -> pd.DataFrame:
    keys = [t["data"].rename("Mixture"), t["method"].map(LABELS).rename("Model")]
    columns = {
        "Wrong shares": ("total_variation", ".3f"),
        "Shortfall": ("shortfall", ".1%"),
        "Flattery": ("flattery", ".2f"),
        "Restoration": ("restoration_error", ".3f"),
    }
    runs = t.groupby(keys, sort=False)
    is_reliable = runs["is_reliable"].all().map({True: "yes", False: "**no**"})
    return _worst(runs, columns).assign(Reliable=is_reliable).reset_index()


def ising(t: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Seed": t["seed"],
            "Exact, nats a state": _format(t["truth"], ".2f"),
            "CCM": _format(t["value"], ".2f") + t["is_reliable"].map({True: "", False: "\\*"}),
            "Samples with most spins up": _format(t["positive"], ".1%"),
        }
    )


def proteins(t: pd.DataFrame) -> pd.DataFrame:
    measures = {
        "PF00014: contacts among the 53 strongest couplings": ("contacts", ".1%"),
        "PF00014: correlation of the samples' pair statistics with the data's": (
            "pair_correlation",
            ".3f",
        ),
        "PF00014: seconds to fit": ("pf00014_seconds", ".0f"),
        "BLAT: Spearman's correlation with the mutants' fitness": ("spearman", ".3f"),
        "BLAT: seconds to fit": ("blat_seconds", ".0f"),
    }
    cells = [
        _interval(t[[n]].agg(["mean", "min", "max"]).T, f).item() for n, f in measures.values()
    ]
    return pd.DataFrame({"Measure": list(measures), "Mean of the seeds (range)": cells})


def ablations(t: pd.DataFrame) -> pd.DataFrame:
    t = t.assign(
        Without=t["without"].str.capitalize().str.replace("newton", "Newton"),
        value=_format(t["value"], ".2f"),
    )
    return t.pivot_table("value", "Without", "data", "first", sort=False).reset_index()


def imputation(t: pd.DataFrame) -> pd.DataFrame:
    return _by_filler(_format(t.groupby(["method", "data"])["wrong"].mean(), ".1%"))


def imputation_times(t: pd.DataFrame) -> pd.DataFrame:
    t = t[t["method"] != "commonest"]
    return _by_filler(_format(t.groupby(["method", "data"])["seconds"].mean(), ".0f"))


def coverage(t: pd.DataFrame) -> pd.DataFrame:
    names = {"complete_rows": "The complete rows alone", "imputed": "20 draws, by Rubin's rules"}
    shares = _format(t[list(names)].mean().rename(names), ".0%")
    return shares.rename("Coverage").rename_axis("Intervals from").reset_index()


def density(t: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Model": t["method"].map(LABELS),
            "Nats an image": _format(t["log_likelihood"], ".2f"),
            "Lower estimate": _format(t["lower"], ".2f"),
            "Reliable": t["is_reliable"].map({True: "yes", False: "**no**"}),
        }
    )


def _by_filler(cells: pd.Series) -> pd.DataFrame:
    table = cells.unstack().reindex(FILLERS).dropna(how="all")
    return table.rename(FILLERS).reset_index(names="Method")


def _worst(runs: Any, columns: dict[str, tuple[str, str]]) -> pd.DataFrame:
    worst = {title: _format(runs[name].max(), style) for title, (name, style) in columns.items()}
    return pd.DataFrame({"Runs": runs.size(), **worst})


def _format(values: pd.Series, style: str) -> pd.Series:
    return values.map(lambda value: format(value, style), na_action="ignore")


def _interval(columns: pd.DataFrame, style: str) -> pd.Series:
    def show(row: Any) -> str:
        return "{} ({} to {})".format(*(format(value, style) for value in row))

    return columns.apply(show, axis=1)
