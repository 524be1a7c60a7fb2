"""What the report says of real runs, where the right answer is known."""

import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from helpers import cli, tool, write_study
from sklearn.datasets import load_breast_cancer

import cgp_hpc
from cgp_hpc.analysis.summary import best_run
from cgp_hpc.report import comparisons, results
from cgp_hpc.report.answers import answers, headline
from cgp_hpc.report.claims import sentences
from cgp_hpc.report.gallery import gallery
from cgp_hpc.report.notices import notices
from cgp_hpc.report.parts import Best, Table
from cgp_hpc.report.sections import sections
from cgp_hpc.report.tables import as_latex
from cgp_hpc.report.wording import condition_of


def analysed(folder, study, **tables):
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    cli(write_study(folder, study), "--out", folder, "--workers", 1)
    return cgp_hpc.load_analysis(folder)


def entry(name, **more):
    return {"name": name, "path": f"{name}.csv", "target": "target"} | more


def random_columns(seed, rows):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 4))).add_prefix("x")


def test_noise_is_not_announced_as_an_effect(tmp_path):
    tables = {f"t{n}": random_columns(n, 80).assign(target=np.arange(80) % 2) for n in range(6)}
    fixed = {"rows": 40, "in_order": True}
    study = {
        "datasets": [entry(name, holdout=fixed if name > "t2" else None) for name in tables],
        "compare": {"learner": ["logistic_regression", "nearest_neighbours"]},
        "folds": 3,
        "final": {"repeats": 6},
    }
    with analysed(tmp_path, study, **tables) as analysis:
        assert analysis.effects["verdict"].isin(["worse", "better"]).sum() >= 3
        assert set(analysis.effects["claim"]) == {"undecided"}
        assert analysis.effects["new_data_low"].notna().all()
        first, second, *_ = headline(analysis)
        assert first.startswith("No change in the score is shown on new data")
        assert second.startswith("For these rows alone")
        assert sum("better than chance" in one for one in notices(analysis)) >= 5
        assert len(gallery(analysis)["critical_difference"].axes) == 1


@pytest.fixture(scope="module")
def attributes(tmp_path_factory):
    """Cancer with three classes of one row; and a table of which only one column matters."""
    rare, lone = load_breast_cancer(as_frame=True).frame, random_columns(0, 200)
    rare.loc[:2, "target"] = [2, 3, 4]
    study = {
        "datasets": [entry("rare"), entry("lone")],
        "redundancy": {"kinds": ["noise", "duplicate"], "percent": 25},
        "algorithm": {"nodes": 30, "iterations": 400},
        "final": {"repeats": 4},
    }
    lone["target"] = (lone["x0"] > 0).astype(int)
    with analysed(tmp_path_factory.mktemp("attributes"), study, rare=rare, lone=lone) as analysis:
        yield analysis


def test_a_class_counts_although_folds_lack_it(attributes):
    runs = attributes.runs.query("dataset == 'rare' and percent == 0")
    counts = np.array(attributes.record.details("hits", runs.index)).reshape(4, 5, 5)
    assert (counts["rows"].sum(axis=1) == [209, 357, 1, 1, 1]).all()
    recalls = counts["hits"].sum(axis=1) / counts["rows"].sum(axis=1)
    row = attributes.tables.iloc[0]
    assert (row["test_mean"], row["chance"]) == pytest.approx((recalls.mean(), 0.2))
    assert row["test_mean"] < 0.45
    assert runs["test_score"].mean() > 1.5 * row["test_mean"]


def test_attributes_are_judged_by_data_set_and_copies_beside_their_sources(attributes):
    noise = attributes.attributes.query("redundancy == 'noise'")
    assert (noise["added_influence_low"] <= 0).all()
    assert noise["source_connected"].isna().all()
    runs = attributes.runs.query("dataset == 'lone' and redundancy == 'duplicate'")
    sources = [
        inputs[~inputs["added"]][inputs["source"][inputs["added"]].item()]["used"]
        for inputs in attributes.record.details("inputs", runs.index)
    ]
    [copies] = attributes.attributes.query("dataset == 'lone' and redundancy == 'duplicate'").iloc
    assert copies["source_connected"] == pytest.approx(np.mean(sources))
    assert copies["source_connected"] != copies["original_connected"]
    first, *said = answers(attributes)["Are the added attributes left unused?"]
    assert first.startswith("No, programs connect some")
    assert [sentence.split(",")[0] for sentence in said] == ["lone", "lone", "rare", "rare"]


def test_a_box_shows_the_median(attributes):
    [marks] = (
        line for line in gallery(attributes)["boxes"].axes[0].lines if line.get_marker() == "|"
    )
    baseline = attributes.samples[condition_of(next(attributes.layout.itertuples()))]
    assert marks.get_xdata()[0] == pytest.approx(np.median(baseline.values["test_score"]))


def test_notes_on_the_data_are_shown(attributes):
    notes = attributes.record.dataset("rare").notes
    assert notes
    assert {f"rare: {note}" for note in notes} <= set(notices(attributes))
    assert not any("chance" in one for one in notices(attributes))


def test_a_short_budget_does_not_cut_the_areas_of_other_variants(tmp_path):
    variants = {"usual": {}, "waves": {"functions": ["sin", "cos"]}}
    study = {"datasets": ["credit", "cancer"], "algorithm": {"nodes": 30, "iterations": 300}}
    study["final"], found = {"repeats": 3}, []
    for more in ({}, {"brief": {"iterations": 3}}):
        with cgp_hpc.run(study | {"variants": variants | more}, tmp_path, workers=1) as analysis:
            tables = analysis.effects, analysis.across
        areas, across = (one.query("measure == 'curve_area'") for one in tables)
        found.append(areas.query("variant == 'waves'")["difference"].tolist())
    assert found[0] == found[1]
    means = areas.groupby("variant", sort=False)["difference"].mean()
    assert across["difference"].tolist()[1:] == pytest.approx(means.tolist())


def test_one_far_out_run_is_named_and_does_not_choose_the_best(tmp_path):
    table = random_columns(0, 400)
    table["target"] = table.sum(axis=1) + np.random.default_rng(1).normal(size=400) / 10
    table.loc[0, "x0"] = 20  # a line carries it far out, and a formula's range does not
    study = {"datasets": [entry("slip", task="regression")], "folds": 40, "final": {"repeats": 1}}
    short = {"learner": "formula", "rounds": 0, "max_terms": 3}
    study["variants"] = {"line": {"learner": "ridge"}, "short": short}
    with analysed(tmp_path, study, slip=table) as analysis:
        assert any("median, for: slip, line" in one for one in notices(analysis))
        assert analysis.tables["test_mean"].idxmax() == 1
        [shown] = results.main_tables(analysis)
        bold = [
            (row.variant, title)
            for row in shown.rows.itertuples()
            for title, cell in shown.columns.items()
            if isinstance(cell(row), Best)
        ]
        assert bold == [("line", "median")]


@pytest.fixture(scope="module")
def searches(tmp_path_factory):
    study = {
        "datasets": ["parity-3", {"name": "koza-3", "algorithm": {"evaluations": 1500}}],
        "algorithm": {"nodes": [8, 100], "evaluations": 6000},
        "variants": {"one": {"offspring": 1}, "many": {"offspring": 64}},
        "tuning": {"repeats": 2},
        "final": {"repeats": 8},
    }
    with analysed(tmp_path_factory.mktemp("searches"), study) as analysis:
        yield analysis


def test_cost_is_counted_in_evaluations(searches):
    one, many = searches.solving.query("dataset == 'parity-3'").iloc[::-1].itertuples()
    assert many.restricted_mean < one.restricted_mean  # in generations, it looks the quicker
    assert many.mean_evaluations > 2 * one.mean_evaluations
    assert headline(searches)[1].startswith("On parity-3, a solution takes more evaluations with")
    assert searches.ranking.query("dataset == 'parity-3'")["p_top"].tolist()[0] > 0.99
    assert searches.tables.query("dataset == 'parity-3'")["selected"].tolist() == ["nodes=100"] * 2
    assert best_run(searches.finals, "parity-3")[1].endswith("'one', was picked from 2 by its cost")
    ends = searches.curves.query("dataset == 'parity-3'").groupby("variant")["solved"].last()
    assert ends.tolist() == [many.solved, one.solved]
    assert {axes.get_xlabel() for axes in gallery(searches)["convergence"].axes} == {"evaluations"}


def test_a_whole_truth_table_is_not_spoken_of_as_a_sample(searches, monkeypatch):
    slight = searches.effects.query("dataset == 'parity-3'").assign(
        claim="undecided", claim_here="lower", difference=-0.004
    )
    monkeypatch.setitem(vars(searches), "effects", slight)
    _, scope, difference, *_ = sentences(searches, "test_score", ["variants"])
    assert scope == "Though it may be too small to matter, there is a difference in 1 comparison."
    assert difference.startswith("On parity-3, ")


def test_errors_are_shown_as_errors(searches):
    runs = searches.runs.query("dataset == 'koza-3'").groupby("variant", sort=False)["test_score"]
    table = searches.tables.query("dataset == 'koza-3'").set_index("variant")
    assert table["test_mean"].to_dict() == pytest.approx((-runs.mean()).to_dict())
    assert (searches.curves.query("dataset == 'koza-3'")["low"] > 0).all()
    [(titles, [_, (heading, rows)])] = (one.shown() for one in results.main_tables(searches))
    assert heading.startswith("koza-3: mean absolute error (lower is better), chance 0.0")
    bold = [row[0] for row in rows if isinstance(row[titles.index("median")], Best)]
    assert bold == [table["test_median"].idxmin()]


@pytest.mark.parametrize("options", ["onecolumn", "twocolumn"])
def test_every_table_fits_the_page(attributes, searches, tmp_path, options):
    parts = [
        part
        for analysis in (attributes, searches)
        for section in sections(analysis).values()
        for part in section
    ]
    tables = [part for part in parts if isinstance(part, Table) and len(part.rows)]
    wide = next(comparisons.effect_tables(searches))
    rows = pd.concat([wide.rows] * 40).assign(label="W" * 60, group="\N{SNOWMAN}" * 70)
    body = "\\clearpage".join(
        as_latex(one, one.caption) for one in [*tables, wide._replace(rows=rows)]
    )
    (tmp_path / "all.tex").write_text(
        rf"\documentclass[{options}]{{article}}\usepackage[T1]{{fontenc}}"
        rf"\usepackage{{booktabs,graphicx}}\begin{{document}}{body}\end{{document}}"
    )
    line = [tool("pdflatex"), "-halt-on-error", "all.tex"]
    log = subprocess.check_output(line, cwd=tmp_path, text=True, errors="replace")
    assert not re.findall("Overfull.*|Float too large.*", log)
    assert r"\label{tab:effects-test-score}" in body
