"""The docs' examples work, and what they say of the code's shape is true."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name

from helpers import ROOT, blocks, cli
from sklearn.datasets import load_iris

import cgp_hpc
from cgp_hpc.study.loader import load_study


def test_three_mutations_are_tuned_and_ranked(tmp_path):
    (tmp_path / "mutations.yaml").write_text(blocks("comparisons.md", "yaml")[0])
    shorter = "algorithm.evaluations=500", "tuning.repeats=1", "final.repeats=1"
    cli("mutations.yaml", *(f"--set={one}" for one in shorter), cwd=tmp_path, report=True)
    with cgp_hpc.load_analysis(tmp_path / "results/mutations") as analysis:
        assert len(analysis.selection) == len(analysis.ranking) == 6
    assert (
        "Do the variants differ" in (tmp_path / "results/mutations/report/index.html").read_text()
    )


def test_the_script_runs_a_study_on_a_frame(tmp_path):
    flowers = load_iris(as_frame=True).frame.rename(columns={"target": "diagnosis"})
    flowers.to_csv(tmp_path / "patients.csv", index=False)
    (tmp_path / "script.py").write_text(blocks("python.md", "python")[0])
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True)
    runs = cgp_hpc.load_runs(tmp_path / "results/mine")
    assert runs["nodes"].value_counts().to_dict() == {20: 10, 200: 10}
    assert (tmp_path / "effects.pdf").read_bytes().startswith(b"%PDF")


def test_every_example_study_is_valid(tmp_path):
    examples = [one for page in (ROOT / "docs").glob("*.md") for one in blocks(page.name, "yaml")]
    assert len(examples) >= 5
    for example in examples:
        if "burst" not in example:  # it needs its plug-ins, and has its own test
            (tmp_path / "example.yaml").write_text(example)
            assert sum(load_study(str(tmp_path / "example.yaml")).study.count_runs())


def imports():
    """By module of ours: those that it imports, also inside functions, but not for types alone."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "cgp_hpc").rglob("*.py")
    }
    graph = {name: set() for name in paths}
    for name, path in paths.items():
        tree = ast.parse(path.read_text())
        tree.body = [
            one for one in tree.body if not ast.unparse(one).startswith("if TYPE_CHECKING")
        ]
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.level:
                package = ".".join(path.relative_to(ROOT).parent.parts)
                module = resolve_name("." * node.level + (node.module or ""), package)
                members = (f"{module}.{one.name}" for one in node.names)
                graph[name] |= {one if one in paths else module for one in members}
    return graph


def test_imports_run_one_way():
    rows = re.findall(
        r"^\| (`.*?`) \|", (ROOT / "docs/extending.md").read_text().split("\n## ")[1], re.MULTILINE
    )
    order = ["", *re.findall(r"\w+", " ".join(rows)), "__main__"]

    def layer(module):
        return order.index(f"{module}.".split(".")[1])

    for module, imported in imports().items():
        assert all(layer(one) <= layer(module) for one in imported), module


def test_no_files_import_each_other_in_a_circle():
    graph = imports()
    assert "cgp_hpc.store.format1" in graph["cgp_hpc.store.record"]
    TopologicalSorter(graph).prepare()


def test_only_the_task_and_its_figure_know_what_a_picture_is():
    knowing = {
        str(path.relative_to(ROOT / "cgp_hpc"))
        for path in (ROOT / "cgp_hpc").rglob("*.py")
        if re.search(
            r"picture|image|pixel|grey_level",
            re.sub(r".*\bpictures\b.*", "", path.read_text()),
            re.IGNORECASE,
        )
    }
    # The old format's field has to be named in order to be migrated.
    assert knowing == {"tasks/pictures.py", "report/pictures.py", "store/format1.py"}
