from complexcell.data.preprocessing import list_images

with checking_config():
    QUERY_FILES = list_images(config["query"]["source"]) if config["query"]["source"] else []


rule search:
    """Encode new images, and find the nearest of all the source's images."""
    input:
        NEEDS_IMAGES,
        unless(not QUERY_FILES, "Set query.source to an image, or to a folder of them."),
        dataset=result("data/dataset.npz"),
        draw=result("data/draw.npz"),
        steps=result("data/preprocessing.json"),
        model=result(f"models/{config['query']['model']}.npz"),
    output:
        pixels=result("query/pixels.npz"),
        codes=result("query/codes.csv"),
        neighbours=shown("query/neighbours.csv", "Query"),
    log:
        result("logs/search.log"),
    localrule: True
    params:
        **config["query"],
        data=pick(DATA, "source", "labels"),
        code=config["retrieval"]["code"],
        stamp=stamp(QUERY_FILES, Path()),
    script:
        "../scripts/search.py"


rule query:
    input:
        dataset=result("data/dataset.npz"),
        pixels=rules.search.output.pixels,
        neighbours=rules.search.output.neighbours,
    output:
        shown("query/neighbours.png", "Query"),
        result("query/neighbours.pdf"),
    log:
        result("logs/query.log"),
    localrule: True
    script:
        "../scripts/plot_neighbours.py"
