"""The look that all figures share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from complexcell.evaluation.methods import LABELS
from complexcell.files import StrPath, write_atomically

PAGE_WIDTH = 6.5  # inches
INK = "#222222"
LABEL_BOX = {"facecolor": "white", "linewidth": 0, "pad": 0.5}  # behind text on an image
# Okabe and Ito's colours, safe for colour-blind readers. The dashes tell them apart in grey.
_LOOKS: dict[str, dict[str, Any]] = {
    "ccm": {"color": "#D55E00", "dashes": "", "marker": "o"},
    "scm": {"color": "#0072B2", "dashes": (4, 1.5), "marker": "s"},
    "identities": {"color": "#CC79A7", "dashes": "", "marker": "D"},
    "pca": {"color": "#009E73", "dashes": (6, 1.5, 1, 1.5), "marker": "^"},
    "pixels": {"color": "#8C8C8C", "dashes": (1, 1.5), "marker": "X"},
}
_LOOKS |= {"lsi": _LOOKS["pca"], "tfidf": _LOOKS["pixels"]}  # for documents, in their place
METHODS = {method: {"label": LABELS[method], **look} for method, look in _LOOKS.items()}
_SETTINGS = {
    **dict.fromkeys(["axes.edgecolor", "axes.labelcolor", "text.color"], INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], INK),
    **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize"], 9.6),
    **dict.fromkeys(["legend.fontsize", "xtick.labelsize", "ytick.labelsize"], 8.8),
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 1),
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.family": "DejaVu Sans",
    "grid.color": "#EBEBEB",
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "lines.markeredgewidth": 0.8,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "savefig.dpi": 300,
}


def new_figure(width: float, height: float) -> Figure:
    """An empty figure. Its sides are fractions of the page's width."""
    matplotlib.style.use(_SETTINGS)
    return Figure((width * PAGE_WIDTH, height * PAGE_WIDTH), layout="compressed")


def by_method(methods: Iterable[str], *looks: str) -> dict[str, Any]:
    """Seaborn's arguments that colour each row by its method. `looks` adds dashes or markers."""
    labels, options = [METHODS[method]["label"] for method in methods], dict[str, Any]()
    known = {look["label"]: look for look in METHODS.values() if look["label"] in labels}
    if looks:
        options = {"style": labels, "style_order": list(known)}
    for option, key in (("palette", "color"), ("dashes", "dashes"), ("markers", "marker")):
        if option in ("palette", *looks):
            options[option] = {label: look[key] for label, look in known.items()}
    return options | {"hue": labels, "hue_order": list(known)}


def share_legend(figure: Figure, place: str, **options: Any) -> None:
    """One legend for the figure, in place of the same one in each panel."""
    for axes in figure.axes:
        if legend := axes.get_legend():
            entries: Any = legend.legend_handles, [text.get_text() for text in legend.texts]
            legend.remove()
            if not figure.legends:
                figure.legend(*entries, **options | {"loc": f"outside {place}"})


def save_figures(figures: Sequence[Figure], paths: Sequence[StrPath]) -> None:
    """`paths` holds a PNG and a PDF for each figure."""
    for figure, *pair in zip(figures, paths[::2], paths[1::2], strict=True):
        save_figure(figure, pair)


def save_figure(figure: Figure, paths: Iterable[StrPath]) -> None:
    for path in paths:
        kind = Path(path).suffix[1:]
        undated = {"CreationDate": None} if kind == "pdf" else {}
        with write_atomically(path) as file:
            figure.savefig(file, format=kind, metadata=undated)
