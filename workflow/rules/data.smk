from complexcell.data.discovery import MNIST, find_source
from workflow.support.data_config import TABLE_KEYS

DATA = config["data"]
READING = pick(DATA, "kind", "labels", *TABLE_KEYS)
with checking_config():
    SOURCE = MNIST
    if DATA["source"] != "mnist":
        SOURCE = find_source(Path(DATA["source"]), **READING)
    STAMP = stamp(SOURCE.files, SOURCE.path)
    CONFLICT = Identity.of(DATA["source"], STAMP, RESULTS).conflict(RESULTS)
NEEDS_IMAGES, NEEDS_LABELS = (
    unless(SOURCE.lacks(need), f"This target needs {need}, but {SOURCE.lacks(need)}")
    for need in ("images", "labels")
)
NEEDS_FOLDER = unless(
    any(map(Records(RESULTS).has_record, SOURCE.files[:1])),
    f"{SOURCE.path} is a result in {RESULTS}, which this run may overwrite. Copy it "
    "elsewhere, or name another folder with --results.",
) or unless(CONFLICT and not config["replace"], CONFLICT)
DATA_FILES = {"draw": "draw.npz", "steps": "preprocessing.json"}


rule preprocess:
    """Read the source, or fetch MNIST. Draw from it, turn each item into a row, and say how."""
    input:
        NEEDS_FOLDER,
        # Judged by its contents alone, since a new clone gives it a new time.
        bundle=ancient(ROOT / "workflow/resources/mnist-draw.npz") if SOURCE is MNIST else [],
    output:
        **{name: result(f"data/{DATA_FILES[name]}") for name in SOURCE.kind.keeps},
        dataset=result("data/dataset.npz"),
        columns=result("data/columns.json"),
        table=result("data/items.csv"),
        summary=result("data/summary.json"),
        text=result("data/summary.txt"),
    log:
        result("logs/preprocess.log"),
    localrule: True
    params:
        reading=READING,
        # Results name a folder's files by their paths. A single file may move.
        place=str(SOURCE.path) if SOURCE.path.is_dir() else SOURCE.path.name,
        per_class=SOURCE.resolve_per_class(DATA["per_class"]),
        seed=DATA["seed"],
        settings=SOURCE.resolve_settings(DATA),
        stamp=STAMP,
    script:
        "../scripts/preprocess.py"


rule validation_split:
    input:
        dataset=result("data/dataset.npz"),
    output:
        dataset=result("data/validation.npz"),
    log:
        result("logs/validation_split.log"),
    localrule: True
    script:
        "../scripts/validation_split.py"
