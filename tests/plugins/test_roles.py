"""Each kind of plug-in does what it says, in this process."""

import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from decisions import STRATEGY, assert_decides_like_the_plain_search, new_search, random_problem

import cgp_hpc
from cgp_hpc import plugins
from cgp_hpc.data.folds import Split
from cgp_hpc.errors import InputError
from cgp_hpc.learners import Watch, cgp, fitting
from cgp_hpc.learners.settings import CgpSettings
from cgp_hpc.plugins.source import Source
from cgp_hpc.programs.evaluate import evaluate
from cgp_hpc.registry import FUNCTIONS, KINDS, LOSSES
from cgp_hpc.tasks.task import Problem

pytestmark = pytest.mark.usefixtures("no_plugins_left")
INPUTS = np.random.default_rng(0).normal(size=(4, 200)).astype(np.float32)
PROBLEM = Problem(INPUTS, (INPUTS[0] * INPUTS[1] + INPUTS[2] > 0.3) * 1, 1)
SMALL = CgpSettings(nodes=30, iterations=300)


def assert_same_fit(first, second):
    assert len(first.trace.scores) > 2
    for one, other in zip(first.trace, second.trace, strict=True):
        assert np.array_equal(one, other)
    assert (
        first.candidates[0].program.nodes.tobytes() == second.candidates[0].program.nodes.tobytes()
    )


def test_copies_of_built_in_operators_give_their_runs():
    @plugins.mutation
    def my_point(genome, rng, mutation_rate):
        for _ in range(max(1, round(mutation_rate * genome.n_genes))):
            genome.redraw_gene(rng.integers(genome.n_genes))

    @plugins.crossover
    def my_cut(child, father, rng):
        cut = rng.integers(1, child.n_nodes + child.n_outputs)
        for gene in range(min(3 * cut, 2 * child.n_nodes + cut), child.n_genes):
            child.set_gene(gene, father.gene(gene))

    for rest, ours, mine in [
        ({}, {"mutation": "point"}, {"mutation": "my_point"}),
        ({"dag": True}, {"mutation": "point"}, {"mutation": "my_point"}),
        ({"parents": 3}, {"crossover": "one_point"}, {"crossover": "my_cut"}),
    ]:
        fits = (cgp.fit(PROBLEM, replace(SMALL, **rest, **one), 1, Watch()) for one in (ours, mine))
        assert_same_fit(*fits)


def test_genes_that_are_set_get_the_plain_searchs_decisions():
    def any_legal(genome, rng, gene):
        value = -1
        while not genome.is_legal(gene, value):
            value = rng.integers(-2, genome.n_inputs + genome.n_nodes + 2)
        return value

    @plugins.mutation
    def scatter(genome, rng, count=1, *, share=0.5, active=False):
        genes = [gene for gene in range(genome.n_genes) if genome.is_active_gene(gene) == active]
        for _ in range(count):
            if rng.fraction() <= share:
                gene = genes[rng.integers(len(genes))]
                genome.set_gene(gene, any_legal(genome, rng, gene))

    strategy = STRATEGY._replace(
        mutation="scatter", levels_back=5, mutation_settings=[3, 0.9, True]
    )
    assert_decides_like_the_plain_search(PROBLEM, strategy, 0)
    for settings, improves in [([3, 1, True], True), ([3, 0, True], False), ([1, 1, False], False)]:
        search = new_search(
            PROBLEM, strategy._replace(mutation_settings=settings, iterations=30), 0
        )
        while not search.finished:
            search.advance()
        assert (len(search.trace()[0]) > 1) == improves


def error_of(tmp_path, code, **algorithm):
    (tmp_path / "mine.py").write_text(f"import numpy as np\nfrom cgp_hpc import plugins\n{code}\n")
    with pytest.raises(InputError) as raised:  # noqa: PT012
        plugins.load(tmp_path / "mine.py")
        cgp_hpc.plan({"datasets": ["cancer"], "algorithm": {"nodes": 10} | algorithm})
    return str(raised.value).removeprefix(f"{tmp_path}/")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("genome.set_gene(1, genome.n_inputs)", r"set_gene\(1, 30\): that is an illegal gene"),
        (
            "genome.mutate(0)",
            "mine does not compile: Unknown attribute 'mutate' of type genome, which has n_",
        ),
        ("genome.gene(np.random.randint(3))", "the study's seed does not set these random numbers"),
        ("genome.gene(0", r"'\(' was never closed"),
    ],
)
def test_an_error_names_its_line(tmp_path, line, message):
    code = f"@plugins.mutation\ndef mine(genome, rng):\n    genome.set_gene(0, 0)\n    {line}"
    assert re.match(f"mine.py, line 6: {message}", error_of(tmp_path, code, mutation="mine"))


@pytest.mark.parametrize(
    ("code", "algorithm", "message"),
    [
        ("mutation\ndef single(genome, rng): pass", {}, "already a built-in mutation 'single'"),
        ("mutation\ndef m(genome): pass", {}, r"line 3: .* should take \(genome, rng"),
        ("mutation\ndef m(genome, rng, nodes=3): pass", {}, "'nodes' is a built-in setting"),
        (
            "mutation\ndef m(genome, rng, k=3): pass",
            {"k": 2},
            "k: it has no effect, .* mutation: m",
        ),
        ("mutation\ndef m(genome, rng, k=3): pass", {"mutation": "m", "k": 0.5}, "a whole number"),
        ("mutation\ndef m(g, rng): pass", {"mutation": "m", "mutation_rate": 0.1}, "no effect"),
        ("learner\ndef m():\n    import helpers", {}, "line 5: import your module 'helpers' at"),
        ("loss\ndef m(target, output): return -1", {"loss": "m"}, "line 3: .* never be negative"),
        ("metric\ndef m(targets, predicted): pass", {"score": "m"}, "mine.py, line 3: TypeError"),
        ("metric(__import__('statistics').correlation)", {}, "correlation is a library's"),
        ("learner\ndef m(): return 3", {}, "should return a scikit-learn classifier"),
        ("learner\ndef m():\n    return SVC()", {}, "line 5: NameError"),
    ],
)
def test_a_wrong_declaration_is_refused(tmp_path, code, algorithm, message):
    assert re.search(
        message, error_of(tmp_path, "@" * ("def" in code) + f"plugins.{code}", **algorithm)
    )


LIMIT = 2.0


def clipped(x):
    return min(x, LIMIT)


@pytest.mark.filterwarnings("ignore:.*overflow to an output of NaN")
def test_a_function_is_computed_exported_and_a_gate(tmp_path):
    @plugins.function
    def root(a, b):
        return clipped(math.sqrt(a) / b)

    @plugins.function
    def implies(a, b):
        return a <= b

    assert list(FUNCTIONS)[-2:] == ["implies", "root"]
    assert (FUNCTIONS["implies"].gate.truth, FUNCTIONS["root"].gate) == ("1101", None)
    table = pd.DataFrame(np.random.default_rng(0).uniform(0.1, 2, (100, 2)), columns=["a", "b"])
    wanted = np.minimum(np.sqrt(table["a"]) / table["b"], LIMIT)
    settings = {"nodes": 5, "constants": (), "scale": False, "solved_error": 1e-6}
    fitted = cgp_hpc.CGPRegressor(functions=["root", "sub"], random_state=0, **settings)
    assert fitted.fit(table, wanted).predict(table) == pytest.approx(wanted, 1e-6)
    (path := tmp_path / "model.json").write_text(fitted.export())
    exec(fitted.export("python"), exported := {})
    assert np.array_equal(exported["predict"](table - 1), fitted.model_.predict(table - 1), True)
    assert cgp_hpc.Model.load(path).nodes == fitted.model_.nodes
    plugins.function(lambda a, b: a, name="root")
    for use in (lambda: fitted.predict(table), lambda: cgp_hpc.Model.load(path)):
        with pytest.raises(InputError, match="'root' has been edited"):
            use()


def test_a_loss_is_its_mean_and_the_trace_stays_in_the_score():
    @plugins.loss
    def hinge(target, output, margin=1.0):
        return max(0.0, margin - target * output)

    settings = CgpSettings.of(SMALL.values() | {"loss": "hinge", "margin": 0.5})
    problem = random_problem(np.random.default_rng(1), 4, 3, 150)
    search = cgp.new_search(problem, settings, 0)
    while not search.finished:
        search.advance()
    fit = cgp.fit(problem, settings, 0, Watch())
    outputs = evaluate(fit.candidates[0].program, problem.inputs).astype(float)
    signs = np.where(problem.targets == np.arange(problem.n_outputs)[:, None], 1, -1)
    by_row = np.maximum(0, 0.5 - signs * outputs).mean(axis=0)
    by_class = pd.Series(by_row).groupby(problem.targets).mean()
    assert -search.trace()[1][-1] == pytest.approx(by_class.mean(), 1e-6)
    assert fit.train_score == problem.score_of(fit.candidates[0].predict(problem.inputs))
    assert set(fit.trace.iterations) < set(search.trace()[0])
    assert LOSSES.settings["hinge"] == {"margin": 1.0}


@pytest.mark.parametrize("breeding", [{}, {"selection": "tournament", "population": 6}])
def test_a_metric_gets_the_users_units_at_each_point_of_the_trace(breeding):
    @plugins.metric(trains_on="mean_absolute_error", is_error=True)
    def mine(targets, predicted):
        assert targets.min() > 900
        return np.mean(abs(targets - predicted))

    inputs = np.random.default_rng(0).normal(size=(3, 80)).astype(np.float32)
    problem = Problem(inputs, 1000 + 5.0 * inputs[0] * inputs[1] + inputs[2], 1)
    ours, its = (
        fitting.fit(problem._replace(score=one), replace(SMALL, score=one, **breeding), 0, Watch())
        for one in ("mean_absolute_error", "mine")
    )
    shared = np.isin(ours.trace.iterations, its.trace.iterations)
    assert shared.sum() == len(its.trace.scores) > 3
    assert its.trace.scores == pytest.approx(ours.trace.scores[shared], 1e-4)


def test_a_kind_cannot_leak_and_makes_the_same_choices_on_test_rows():
    @plugins.redundancy
    def centred(values, rng):
        return rng.normal() * (values - values.mean())

    is_test = np.arange(20) % 4 == 0
    rows, values = Split(~is_test, is_test), np.random.default_rng(0).normal(size=20)
    first, second = (
        KINDS["centred"].disturb(one, rows, np.random.default_rng(1))
        for one in (values, values + 100 * is_test)
    )
    assert np.array_equal(first[~is_test], second[~is_test])
    slopes = [np.polyfit(values[part], first[part], 1)[0] for part in rows]
    assert slopes[0] == pytest.approx(slopes[1])


def test_random_numbers_that_no_seed_sets_are_refused():
    @plugins.redundancy
    def jitter(values, rng):
        return values + np.random.default_rng().normal(size=len(values))

    @plugins.problem
    def dice():
        return np.random.default_rng().normal(size=(20, 2)), [0, 1] * 10

    added = {"kinds": jitter, "percent": 10}
    for study in ({"datasets": "dice"}, {"datasets": "credit", "redundancy": added}):
        with pytest.raises(InputError, match="other values each time"):
            cgp_hpc.plan(study)


def test_the_source_follows_what_is_named_and_nothing_else(monkeypatch):
    class Holder:
        weights = np.arange(2000)

        def total(self):
            return clipped(self.weights.sum())

    def mine(a):
        return Holder().total() + a.SMALL

    before = str(Source(mine))
    monkeypatch.setitem(globals(), "SMALL", None)
    assert str(Source(mine)) == before
    Holder.weights[1500] = 0
    assert (second := str(Source(mine))) != before
    monkeypatch.setitem(globals(), "LIMIT", 3.0)
    assert str(Source(mine)) == second.replace("LIMIT = 2.0", "LIMIT = 3.0") != second
