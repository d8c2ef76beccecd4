# The targets that gather others. Each builds what the data allows, and says what it leaves out.

NEEDS = {
    **dict.fromkeys(["figure3", "figure8", "figure9", "energy_model"], "images"),
    **dict.fromkeys(["figure6", "figure7", "retrieval_tables"], "labels"),
}
PAPER = [*(f"figure{number}" for number in range(1, 10)), "training_curves", "retrieval_tables"]
# Where there are no labels or no pictures to look at, the density is the main result.
ALL = [*PAPER, "energy_model"]
if SOURCE.kind.name == "matrix" or not SOURCE.has_labels:
    ALL += ["density"]


def allowed(names):
    parts = [getattr(rules, name) for name in names if not SOURCE.lacks(NEEDS.get(name))]
    return [part.output or part.input for part in parts]


def left_out(names):
    return [
        f"Left out {', '.join(name for name in names if NEEDS.get(name) == need)}: {reason}"
        for need in ("images", "labels")
        if need in map(NEEDS.get, names) and (reason := SOURCE.lacks(need))
    ]


def closing_words(names):
    return "\n".join([f"The results are in {config['results_dir']}.", *left_out(names)])


def ending(targets):
    """What the `complexcell` command shows once they are built."""
    groups = {"all": ALL, "paper": PAPER}
    names = [name for target in targets for name in groups.get(target, [target])]
    parts = allowed([name for name in names if workflow.is_rule(name)])
    words = closing_words(names).splitlines()
    if "impute" in names:
        words.append(f"The filled table is {result('imputed/filled.csv')}.")
    return {"tables": [str(path) for part in parts for path in part], "words": words}


rule paper:
    input:
        allowed(PAPER),
    message:
        closing_words(PAPER)
