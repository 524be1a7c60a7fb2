"""The docs' examples work, and what they say of the code's shape is true."""

import ast
import re
import shutil
from importlib.util import resolve_name

import pandas as pd
from helpers import ROOT, cli

import cgp_hpc
from cgp_hpc.study.loader import load_study


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_extension_examples(tmp_path):
    shutil.copytree(ROOT / "cgp_hpc", tmp_path / "cgp_hpc")
    for patch in blocks("extending.md", "diff"):
        head, *lines = patch.splitlines(keepends=True)
        path = tmp_path / head.split()[1]
        before = "".join(line[1:] for line in lines if line[0] == " ")
        assert path.read_text().count(before) == 1
        path.write_text(path.read_text().replace(before, "".join(line[1:] for line in lines)))
    (tmp_path / "new.yaml").write_text(*blocks("extending.md", "yaml"))
    options = {"cwd": tmp_path, "env": {"NUMBA_CACHE_DIR": str(tmp_path)}}
    cli("new.yaml", "--workers", 1, **options)
    table = pd.read_csv(tmp_path / "results/new/tables/rounded_copy.csv")
    assert table["percent"].tolist() == [0, 100]
    assert table["test_mean"].min() > 0.88
    assert "unknown kind 'rounded_copy'" in cli("status", tmp_path / "results/new", status=2).stderr
    assert "sp.Max" in cli("export", "results/new", "best", "--format=sympy", **options).stdout


def test_three_mutations_are_tuned_and_ranked(tmp_path):
    (tmp_path / "mutations.yaml").write_text(blocks("comparisons.md", "yaml")[0])
    shorter = "algorithm.evaluations=500", "tuning.repeats=1", "final.repeats=1"
    cli("mutations.yaml", *(f"--set={one}" for one in shorter), cwd=tmp_path, report=True)
    with cgp_hpc.load_analysis(tmp_path / "results/mutations") as analysis:
        assert len(analysis.selection) == len(analysis.ranking) == 6
    assert (
        "Do the variants differ" in (tmp_path / "results/mutations/report/index.html").read_text()
    )


def test_every_example_study_is_valid(tmp_path):
    examples = [one for page in (ROOT / "docs").glob("*.md") for one in blocks(page.name, "yaml")]
    assert len(examples) >= 5
    for example in examples:
        if "burst" not in example:
            (tmp_path / "example.yaml").write_text(example)
            assert sum(load_study(str(tmp_path / "example.yaml")).study.count_runs())


def test_imports_run_one_way():
    rows = re.findall(r"^\| (`.*?`) \|", (ROOT / "docs/extending.md").read_text(), re.MULTILINE)
    order = ["errors", "latex", *re.findall(r"\w+", " ".join(rows)), "__main__", "__init__"]
    for path in (ROOT / "cgp_hpc").rglob("*.py"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                module = resolve_name("." * node.level + (node.module or ""), ".".join(parts[:-1]))
                package = f"{module}.{node.names[0].name}".split(".")[1]
                assert order.index(package) <= order.index(parts[1]), path
