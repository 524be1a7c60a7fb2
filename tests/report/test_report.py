import base64
import gc
import html
import os
import re
import shutil
import subprocess
import weakref

import numpy as np
import pandas as pd
import pytest
from helpers import cli, tool, write_study
from sklearn.datasets import load_wine

import cgp_hpc
from cgp_hpc.analysis.stages import final_merits
from cgp_hpc.registry import LEARNERS
from cgp_hpc.report.answers import headline
from cgp_hpc.report.gallery import gallery

NAME = "<b>&_%=1"


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reported")
    load_wine(as_frame=True).frame.to_csv(folder / "wine.csv", index=False)
    study = {
        "datasets": [{"name": NAME, "path": "wine.csv", "target": "target"}],
        "redundancy": {"kinds": "noise", "percent": 100},
        "algorithm": {"nodes": [10, 50]},
        "variants": {"_long $x$": {"iterations": 2000}, "=cmd|' /C calc'!A0": {"iterations": 2}},
        "tuning": {"repeats": 1},
        "final": {"repeats": 4},
    }
    cli(write_study(folder, study), "--out", folder, report=True)
    return folder


def test_the_analysis_follows_the_runs(reported):
    runs = cgp_hpc.load_runs(reported).query("stage == 'final'")
    means = runs.groupby(["variant", "percent"])[["test_score", "train_score", "added_used"]].mean()
    with cgp_hpc.load_analysis(reported) as analysis:
        found = analysis.effects.query("kind == 'variants' and measure == 'test_score'")
        assert found["verdict"].tolist() == ["worse", "worse"]
        short, long = (means.loc[name, "test_score"] for name in means.index.levels[0])
        assert found["difference"].tolist() == pytest.approx((short - long).tolist())
        ends = analysis.curves.groupby(["variant", "percent"])["mean"].last()
        assert ends.tolist() == pytest.approx(means["train_score"].tolist())
        connected = analysis.attributes.set_index(["variant", "percent"])[
            "added_connected"
        ].sort_index()
        assert connected.tolist() == pytest.approx(means["added_used"].tolist(), nan_ok=True)
        spread = analysis.sensitivity.filter(regex="^weight($|_prior)").std()
        assert spread["weight_prior_0.25"] > spread["weight"] > spread["weight_prior_4"]


def test_a_repeat_is_one_instance_of_a_ranking(reported):
    with cgp_hpc.load_analysis(reported) as analysis:
        means = analysis.runs.groupby(["variant", "percent", "repeat"])["test_score"].mean()
        for _, group in analysis.grid.groups():
            expected = [means[one.variant, one.percent] for one in group]
            assert final_merits(analysis.finals, group) == pytest.approx(np.transpose(expected))


def test_the_answer_says_when_size_may_be_the_cause(reported):
    with cgp_hpc.load_analysis(reported) as analysis:
        nodes = analysis.tables.query("kind == 'variants'").groupby("percent")["nodes"].nunique()
        scores = analysis.effects.query("kind == 'variants' and measure == 'test_score'")
        assert scores["nodes_differ"].tolist() == (nodes > 1).tolist()
        assert headline(analysis)[0].startswith("Yes, the score changes on new data in 2 of 2")
        for confounded in (True, False):
            analysis.effects["nodes_differ"] = confounded
            assert ("only where the node count differs" in headline(analysis)[0]) == confounded


def test_the_gallery_has_the_reports_figures_and_lets_its_analysis_go(reported):
    with cgp_hpc.load_analysis(reported) as analysis:
        figures = gallery(analysis)
        assert set(figures) == {one.stem for one in (reported / "report/figures").iterdir()}
        assert [axes.get_xlabel() for axes in figures["tuning"].axes] == ["nodes"] * 2
    alive = weakref.ref(analysis)
    del analysis, figures
    gc.collect()
    assert not alive()


def test_names_stay_text_in_a_browser(reported, tmp_path):
    page = shutil.copy(reported / "report/index.html", tmp_path)
    flags = ["--headless", "--disable-gpu", "--disable-background-networking"]
    flags += ["--disable-component-update", "--no-first-run", f"--user-data-dir={tmp_path}/profile"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)  # it will not start as root otherwise
    command = [tool("chromium"), *flags, "--dump-dom", f"file://{page}"]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=90).stdout
    assert f">{html.escape(NAME)}</th>" in dom
    assert "<b>" not in dom
    assert "Yes, the score changes" in dom
    assert set(re.findall(r'src="(\w+):', dom)) == {"data"}
    figures = [base64.b64decode(data).decode() for data in re.findall(r"base64,([^\"]+)", dom)]
    assert len(figures) >= 6
    assert all(html.escape(NAME) in figure for figure in figures)
    assert any("> _long $x$<" in figure for figure in figures)


def test_names_stay_text_in_latex_pdf_and_csv(reported, tmp_path):
    tables = shutil.copytree(reported / "report/tables", tmp_path / "tables")
    subprocess.run(
        [tool("pdflatex"), "-halt-on-error", "all.tex"], cwd=tables, check=True, capture_output=True
    )
    for pdf in (tables / "all.pdf", reported / "report/figures/convergence.pdf"):
        assert NAME in subprocess.check_output([tool("pdftotext"), pdf, "-"], text=True)
    for path in [*tables.glob("*.csv"), *(reported / "tables").glob("*.csv")]:
        text = pd.read_csv(path).select_dtypes(exclude=["number", "bool"]).stack().dropna()
        assert NAME in text.tolist()
        assert not text.str.match("[=+@-]").any()


def test_a_changed_study_leaves_no_outdated_files(reported, tmp_path):
    folder = shutil.copytree(reported, tmp_path / "copy")
    (folder / "report/tables/mine.csv").touch()
    assert len(list(folder.rglob("noise.*"))) == 3
    cli(folder / "study.yaml", "--out", folder, "--set", "redundancy=", report=True)
    assert not list(folder.rglob("noise.*"))
    assert (folder / "report/tables/mine.csv").exists()


@pytest.mark.parametrize("fault", ["run", "commit"])
def test_a_study_in_progress_is_marked(tmp_path, fault):
    cli(write_study(tmp_path), "--out", tmp_path, fault=fault, status=1)
    cli("report", tmp_path)
    assert "Partial study" in (tmp_path / "report/index.html").read_text()
    with cgp_hpc.load_analysis(tmp_path) as analysis:
        assert analysis.headline[0].startswith("The study is incomplete, with ")


def test_a_count_that_is_not_set_is_labelled_in_words(tmp_path):
    algorithm = {"nodes": 20, "iterations": 20, "levels_back": [None, 5]}
    study = {"datasets": "cancer", "algorithm": algorithm, "folds": 2, "final": {"repeats": 1}}
    with cgp_hpc.run(study, tmp_path, workers=1) as results:
        assert set(results.candidates["setting"]) == {"levels_back=none", "levels_back=5"}


def test_every_learner_meets_the_same_folds_and_columns(tmp_path):
    study = {
        "datasets": "cancer",
        "redundancy": {"kinds": "mixture", "percent": 20},
        "algorithm": {"score": "accuracy", "iterations": 2000, "generations": 15, "trees": 20},
        "compare": {"learner": [name for name in LEARNERS if name != "ridge"]},
        "folds": 2,
        "final": {"repeats": 1},
    }
    cli(write_study(tmp_path, study), "--out", tmp_path, report=True)
    with cgp_hpc.load_analysis(tmp_path) as analysis:
        assert analysis.runs["split_seed"].nunique() == 1
        assert analysis.runs["added_seed"].nunique() == 2
        assert (analysis.tables["test_mean"] > 0.85).all()
        assert len(analysis.ranking.query("kind == 'variants'")) == 2 * (len(LEARNERS) - 1)
