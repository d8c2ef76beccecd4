# The user's table, with its missing cells imputed.

from complexcell.data.tables.formats import PARQUET, get_suffix

IMPUTING = {
    "reading": READING,
    "stamp": STAMP,
    "seed": config["seed"],
    "settings": RUNS.settings_of("ccm"),
    "backend": "cupy" if config["backend"] == "cupy" else "numpy",
}
NEEDS_TABLE = unless(
    SOURCE.kind.name != "matrix" or not SOURCE.path.is_file(),
    "This target needs one file with a table of values, as --data or data.source.",
)


rule impute_model:
    """Train on every row, and on the labels too."""
    input:
        NEEDS_TABLE,
        NEEDS_FOLDER,
    output:
        model=result("imputed/model.npz"),
        summary=result("imputed/summary.json"),
    log:
        result("logs/impute_model.log"),
        provenance=result("provenance/impute_model.json"),
    priority: 1
    resources:
        **table_resources(SOURCE.files, IMPUTING["backend"]),
    params:
        **IMPUTING,
    script:
        "../scripts/impute_model.py"


rule fill:
    input:
        model=rules.impute_model.output.model,
    output:
        table=result("imputed/filled.csv"),
        parquet=result("imputed/filled.parquet") if get_suffix(SOURCE.path) in PARQUET else [],
        cells=result("imputed/cells.csv"),
        draws=expand(
            result("imputed/draw_{n}.csv"), n=range(1, config["imputation"]["n_draws"] + 1)
        ),
    log:
        result("logs/fill.log"),
    resources:
        **table_resources(SOURCE.files),
    params:
        **pick(IMPUTING, "reading", "stamp", "seed"),
    script:
        "../scripts/fill.py"


rule impute_check:
    """Train again with some known cells hidden, and see how well those are filled."""
    input:
        NEEDS_TABLE,
        NEEDS_FOLDER,
    output:
        table=shown("tables/imputation.csv", "Imputation"),
        summary=result("tables/imputation_summary.csv"),
    log:
        result("logs/impute_check.log"),
    resources:
        **table_resources(SOURCE.files, IMPUTING["backend"]),
    params:
        **IMPUTING,
    script:
        "../scripts/impute_check.py"


rule impute:
    input:
        rules.impute_model.output,
        rules.fill.output,
        rules.impute_check.output,
