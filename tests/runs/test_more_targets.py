import pandas as pd
import pytest
from support.workflows import Workflow

from complexcell.study.claims import CLAIMS

pytestmark = pytest.mark.slow


@pytest.mark.longest
def test_study_codes_denoising_and_report(tmp_path):
    built, targets = Workflow(tmp_path), ("study", "codes", "denoising")
    study = {"runner_up": {"scm": {"n_updates": 1000, "learning_rate": 1e-5}}}
    built.run(*targets, config={"study": study})
    claims, codes, denoising = (
        pd.read_csv(built.results / f"tables/{name}.csv")
        for name in ("claims", "codes", "denoising")
    )
    assert claims["claim"].tolist() == list(CLAIMS)
    differs = claims["chosen_verdict"] != claims["runner_up_verdict"]
    assert differs.any() and differs.equals(claims["verdict"] == "depends on the settings")
    assert (codes.groupby("method")["knn_1"].nunique() == 1).all()
    errors = denoising.query("task == 'flip' and level == 0.2").set_index("method")["error"]
    assert errors["ccm"] < errors["nothing"] / 1.5

    jobs = built.stale("study", config={"study": study | {"seeds": [0, 1, 7]}})
    assert "study/seed7/train_ccm" in jobs
    assert {job for job in jobs if "seed7" not in job} == {"study_tables", "study_figures"}

    built.run(*targets, "--report", "report.html", config={"study": study})
    page = (built.folder / "report.html").read_text()
    assert [path.name in page for path in built.results.glob("figures/*.png")] == [True] * 5


def test_documents(tmp_path, test_data):
    workflow = Workflow(tmp_path)
    data = {"source": str(test_data / "reuters-r8"), "per_class": "all", "vocabulary": 300}
    workflow.run(config={"data": data})
    table = pd.read_csv(workflow.results / "tables/retrieval.csv", index_col="method")
    assert (table["map"][["scm", "ccm", "lsi", "tfidf"]] > 0.5).all()  # chance gives 0.36
    assert len(list(workflow.results.glob("figures/*.png"))) == 7
    assert "needs images" in workflow.run("figure8", config={"data": data}, succeeds=False)
