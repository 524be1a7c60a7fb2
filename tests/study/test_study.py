import pytest
from helpers import cli, mpich, open_mpi

from cgp_hpc.errors import InputError
from cgp_hpc.learners.settings import CgpSettings
from cgp_hpc.study.grid import Grid
from cgp_hpc.study.identity import Condition, Config, Design, Run
from cgp_hpc.study.loader import BUILT_IN, load_study
from cgp_hpc.study.schema import Study


def load(tmp_path, text, *assignments, encoding="utf-8"):
    path = tmp_path / "mine.yaml"
    path.write_bytes(text.encode(encoding))
    return load_study(str(path), assignments).study


def settings_of(study, dataset, variant=""):
    return study.candidates(dataset)[variant]


def test_built_in_sizes():
    paper, quick = load_study("paper").study, load_study("quick").study
    assert paper.count_runs() == (76_800, 4_800)
    assert quick.count_runs() == (0, 4_800)
    assert len(Grid.of(quick).candidates) == 96
    assert "81,600 runs" in cli("plan").stdout


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_study_survives_storage(name):
    study = load_study(name).study
    assert (
        Grid.of(Study.model_validate_json(study.model_dump_json())).configs()
        == Grid.of(study).configs()
    )


@pytest.mark.parametrize("text", ["1e5", "100_000", "100000", "1.0E+5", "'100000'", "0100000"])
def test_spellings_of_a_number(tmp_path, text):
    study = load(tmp_path, f"datasets: cancer\nalgorithm: {{iterations: {text}}}")
    assert settings_of(study, "cancer")[0].iterations == 100_000


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(tmp_path, encoding):
    assert load(tmp_path, "# é\r\nseed: 7\r\ndatasets: [cancer]\r\n", encoding=encoding).seed == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fold: 3", "line 2: fold: unknown key; did you mean 'folds'"),
        ("algorithm:\n  iteratons: 5", "line 3: algorithm.iteratons: .*mean 'iterations'"),
        ("algorithm: {iterations: 1.5}", "algorithm.iterations: expected a whole number"),
        ("algorithm: {iterations: nan}", "algorithm.iterations: expected a whole number"),
        ("algorithm: {iterations: 1e999999999}", "algorithm.iterations: .*too large"),
        ("algorithm: {nodes: 0}", "algorithm.nodes: should be at least 1"),
        ("algorithm: {nodes: [5, 5]}", "5 is listed twice"),
        ("algorithm: {nodes: []}", "algorithm.nodes: .*at least 1"),
        ("algorithm: {nodes: {from: 9, to: 3}}", "'from' .9. is above 'to'"),
        ("algorithm: {nodes: {form: 9, to: 3}}", "nodes.form: .*mean 'from'"),
        ("algorithm: {nodes: {from: 1, to: 1e15}}", "the limit is 1,000"),
        (
            "algorithm: {functions: [add, sine]}",
            "functions: unknown name 'sine'; did you mean 'sin'",
        ),
        ("algorithm: {mutation_rate: 0.1}", "mutation_rate: it has no effect"),
        ("algorithm: 5", "algorithm: expected lines of"),
        ("protocol: Published", "did you mean 'published'"),
        ("redundancy: {kinds: [noize], percent: 5}", "redundancy.kinds: .*mean 'noise'"),
        ("redundancy: {kinds: [noise]}", "redundancy.percent: this key is required"),
        ("folds: 0", "line 2: folds: should be greater than or equal to 1"),
        ("algorithm: {functions: [iflte]}", "unknown name 'iflte'"),
        ("algorithm: {reorder: true, levels_back: 5}", "use one or the other"),
        ("algorithm: {iterations: 5, evaluations: 500}", "iterations: it has no effect"),
        ("algorithm: {evaluations: 5}", "evaluations must be at least 9"),
        ("algorithm: {learner: random_forest, nodes: 5}", "nodes: random_forest has no such"),
        ("algorithm: {learner: os.system}", "unknown learner 'os.system'"),
        ("algorithm: !!python/object/apply:os.getcwd []", "line 2: could not determine"),
        ("algorithm: {learner: [cgp, tree]}", "learners cannot be tuned"),
        ("variants: {a: {}, b: {offspring: 4}}", "'a' and 'b' have the same settings"),
        ("variants:\n  a: {mutaton: point}", "line 3: variants.a.mutaton: .*'mutation'"),
        ("variants: {a: {nodes: 5}}\ncompare: {nodes: [1, 2]}", "also set under compare"),
        ("compare: {learner: [cgp, tree]}", "cannot be ranked together"),
        (
            "algorithm: {nodes: [5, 9]}\ncompare: {learner: [cgp, decision_tree]}",
            "tune all the learners or none",
        ),
        ("folds: 3\nfolds: 4", "line 3: the key 'folds' is given twice"),
        ("final:\n\trepeats: 4", "line 3: .*not tabs"),
        ("final: {repeats: 1e9}", "5,000,000,000 runs and the limit is 20,000,000"),
    ],
)
def test_bad_input_is_explained(tmp_path, text, message):
    with pytest.raises(InputError, match=f"mine.yaml.*{message}"):
        load(tmp_path, f"datasets: [cancer]\n{text}")


def test_ten_million_runs_are_allowed(tmp_path):
    assert load(tmp_path, "datasets: cancer\nfinal: {repeats: 2e6}").count_runs() == (0, 10**7)


@pytest.mark.parametrize("launcher", [lambda _: [], mpich, open_mpi])
def test_bad_input_exits_2_and_is_printed_once(tmp_path, launcher):
    words = "smoke", "--set", "datasets=[cancr]"
    result = cli(*words, launcher=launcher(3), status=2, cwd=tmp_path)
    assert result.stderr.count("unknown data set 'cancr'; did you mean 'cancer'") == 1
    assert cli("--wrokers", launcher=launcher(3), status=2).stderr.count("--wrokers") == 1
    assert not list(tmp_path.iterdir())


def test_overrides():
    study = load_study("quick", ["datasets=[credit, cancer]", "algorithm.iterations=7"]).study
    assert [entry.name for entry in study.datasets] == ["credit", "cancer"]
    assert settings_of(study, "cancer") == [CgpSettings(nodes=850, iterations=7)]
    changes = ["algorithm.nodes=9", "datasets.cancer.algorithm.nodes=[3,2]"]
    study = load_study("quick", changes).study
    nodes = [[one.nodes for one in settings_of(study, name)] for name in ("abalone", "cancer")]
    assert nodes == [[9], [2, 3]]
    with pytest.raises(InputError, match=r"--set final\.repeat: .*'repeats'"):
        load_study("quick", ["final.repeat=3"])
    with pytest.raises(InputError, match="did you mean 'smoke'"):
        load_study("smok")


def test_identities_never_change():
    run = Run(
        Design(1), Config(Condition("cancer", "noise", 20), CgpSettings(nodes=850)), "final", 2, 3
    )
    assert (run.id, run.search_seed, run.split_seed(True), run.added_seed) == (
        "92e33ccfbf7a54b1",
        5468349314176667346,
        6892002951393102469,
        3656551862111691719,
    )
    assert run._replace(stage="tuning").split_seed(True) != run.split_seed(True)


def test_any_setting_can_be_tuned_or_compared(tmp_path):
    study = load(
        tmp_path,
        """
        datasets: cancer
        algorithm: {mutation_rate: [0.1, 0.2], functions: [[add], [sub, mul]], evaluations: 1000}
        compare: {mutation: [single, point], offspring: [1, 10]}
        """,
    )
    variants = study.candidates("cancer")
    assert {name: len(candidates) for name, candidates in variants.items()} == {
        "single, offspring=1": 2,
        "single, offspring=10": 2,
        "point, offspring=1": 4,
        "point, offspring=10": 4,
    }
    assert [candidates[0].generations for candidates in variants.values()] == [998, 98] * 2


def test_no_limit_may_be_spelt_out():
    assignments = ["algorithm.levels_back=[none, 3]", "algorithm.evaluations=", "algorithm.nodes=9"]
    candidates = load_study("smoke", assignments).study.candidates("cancer")[""]
    assert [(one.levels_back, one.evaluations) for one in candidates] == [(0, 0), (3, 0)]
