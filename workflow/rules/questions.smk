# The paper's closing questions: better codes, and denoising.

RANKINGS = ["", "_reranked"]
DAMAGE = {
    "flip_rates": config["denoising"]["flip_rates"],
    "block": max(1, round(config["denoising"]["block_share"] * SOURCE.resolve_size(DATA["size"]))),
    "seed": DATA["seed"],
}
RESTORING = Chains(
    RUNS,
    lambda w, n_items: n_items,
    lambda w: config["denoising"]["n_steps"] * (1 + len(DAMAGE["flip_rates"])),
)


rule codes:
    """Both models' two codes and the baselines, ranked by cosine and by diffusion."""
    input:
        **{
            name: across_seeds(f"retrieval/{name}.npz")
            for name in expand("{m}{c}{r}", m=MODELS, c=["", "_slow"], r=RANKINGS)
        },
        **{
            name: [result(f"retrieval/{name}.npz")]
            for name in expand("{b}{r}", b=BASELINES, r=RANKINGS)
        },
    output:
        table=shown("tables/codes.csv", "Open questions"),
    log:
        result("logs/codes.log"),
    localrule: True
    script:
        "../scripts/codes.py"


rule restore:
    input:
        NEEDS_IMAGES,
        dataset=RUNS.dataset,
        model=result("{run}models/{model}.npz"),
    output:
        restored=result("{run}restored/{model}.npz"),
    log:
        result("{run}logs/restore_{model}.log"),
    threads: RESTORING.threads
    resources:
        **RESTORING.resources,
    params:
        damage=DAMAGE,
        n_steps=config["denoising"]["n_steps"],
        backend=RESTORING.backend,
    script:
        "../scripts/restore.py"


rule restore_baselines:
    input:
        NEEDS_IMAGES,
        dataset=result("data/dataset.npz"),
    output:
        restored=result("restored/baselines.npz"),
    log:
        result("logs/restore_baselines.log"),
    localrule: IS_SMALL
    resources:
        **scoring_resources(RUNS),
    params:
        damage=DAMAGE,
    script:
        "../scripts/restore_baselines.py"


rule denoising_table:
    input:
        **{model: across_seeds(f"restored/{model}.npz") for model in MODELS},
        dataset=result("data/dataset.npz"),
        baselines=rules.restore_baselines.output.restored,
    output:
        table=shown("tables/denoising.csv", "Open questions"),
    log:
        result("logs/denoising_table.log"),
    localrule: True
    params:
        damage=DAMAGE,
    script:
        "../scripts/denoising_table.py"


rule denoising_figure:
    input:
        dataset=result("data/dataset.npz"),
        restored=[
            rules.restore_baselines.output.restored,
            *(across_seeds(f"restored/{model}.npz")[0] for model in MODELS),
        ],
    output:
        figure("denoising_examples", "Open questions"),
    log:
        result("logs/denoising_figure.log"),
    localrule: True
    params:
        damage=DAMAGE,
    script:
        "../scripts/plot_restorations.py"


rule denoising:
    input:
        rules.denoising_table.output,
        rules.denoising_figure.output,
