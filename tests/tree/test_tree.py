import numpy as np
import pytest
from helpers import cli
from PIL import Image
from sklearn.tree import DecisionTreeClassifier

import cgp_hpc
from cgp_hpc.data import builtin
from cgp_hpc.errors import CgpError
from cgp_hpc.learners import Watch, tree
from cgp_hpc.learners.settings import TreeSettings
from cgp_hpc.programs.evaluate import evaluate
from cgp_hpc.programs.functions import function_at
from cgp_hpc.programs.program import CONSTANT
from cgp_hpc.registry import FUNCTIONS, METRICS
from cgp_hpc.report.pictures import decoded
from cgp_hpc.tasks import pictures
from cgp_hpc.tasks.task import Problem
from cgp_hpc.tree import seeds
from cgp_hpc.tree.evaluation import Evaluator
from cgp_hpc.tree.forest import Forest
from cgp_hpc.tree.selection import front, pareto_winners

PLAIN = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "quotient": lambda a, b: np.where(b == 0, 1, a / b),
    "if": lambda a, b, c: np.where(a > 0, b, c),
    "iflte": lambda a, b, c, d: np.where(a <= b, c, d),
    "and": lambda a, b: (a > 0) & (b > 0),
    "or": lambda a, b: (a > 0) | (b > 0),
    "nand": lambda a, b: ~((a > 0) & (b > 0)),
    "nor": lambda a, b: ~((a > 0) | (b > 0)),
    "xor": lambda a, b: (a > 0) != (b > 0),
    "not": lambda a: ~(a > 0),
    "eq": np.equal,
    "approx": lambda a, b: abs(a - b) <= np.float32(0.1) * np.maximum(abs(a), abs(b)),
}


def plain_value(forest, root, inputs):
    """The tree's values and its size, by recursion. It also checks that the tree is well formed."""
    if root < forest.n_inputs:
        return inputs[root], 1
    function, arguments, value = forest.nodes[root]
    if function == CONSTANT:
        return np.full(inputs.shape[1], value), 1
    name, arity = function_at(function)[:2]
    assert ((arguments[:arity] >= 0) & (arguments[:arity] < root)).all()
    assert (arguments[arity:] == -1).all()
    values, sizes = zip(
        *(plain_value(forest, one, inputs) for one in arguments[:arity]), strict=True
    )
    assert forest.sizes[root] == 1 + sum(sizes)
    with np.errstate(all="ignore"):
        return PLAIN[name](*values).astype(np.float32), 1 + sum(sizes)


@pytest.fixture(scope="module")
def wisconsin():
    dataset = builtin.load("wisconsin")
    return Problem(dataset.values[:, :351].astype(np.float32), dataset.labels[:351], 1, "accuracy")


def outputs_of(forest, root, inputs):
    return Evaluator(forest, inputs).outputs(np.array([root]))[0]


@pytest.mark.parametrize("cache_bytes", [0, 30_000, 10**7])
def test_random_and_evolved_trees_match_the_plain_evaluator(wisconsin, cache_bytes):
    inputs = wisconsin.inputs * np.float32([[1e-30], [1e30], [-1], *[[1]] * 6])
    rng = np.random.default_rng(cache_bytes)
    breeder = tree.new_breeder(wisconsin, TreeSettings(), rng)
    forest, evaluator = breeder.forest, Evaluator(breeder.forest, inputs, cache_bytes)
    operators = [
        lambda root: breeder.crossover(root, int(rng.choice(roots))),
        lambda root: breeder.mutate_points(root, constants=False),
        lambda root: breeder.mutate_points(root, constants=True),
        breeder.shrink,
        breeder.size_fair,
    ]
    roots = np.array([breeder.ramped(index) for index in range(40)])
    for _ in range(12):
        expected = [plain_value(forest, root, inputs)[0] for root in roots]
        assert np.array_equal(evaluator.outputs(roots), expected, equal_nan=True)
        assert np.array_equal(evaluate(forest.program(roots), inputs), expected, equal_nan=True)
        children = [rng.choice(operators)(root) for root in roots.tolist()]
        roots, freed = forest.collect(np.array(children))
        evaluator.take_back(freed)


def test_each_mutation_does_what_it_says(wisconsin):
    settings = TreeSettings(constants=tuple(range(-1, 11)))
    breeder = tree.new_breeder(wisconsin, settings, np.random.default_rng(0))
    forest = breeder.forest
    seed = seeds.from_records(forest, wisconsin.inputs, wisconsin.targets)
    size, before = forest.sizes[seed], np.array(prefix(forest, seed))
    for constants in (False, True):
        after = np.array(prefix(forest, breeder.mutate_points(seed, constants)))
        eligible = (before[:, 0] == CONSTANT) if constants else (before[:, 0] < len(FUNCTIONS))
        changed = (after != before).any(axis=1)
        assert changed[eligible].mean() == pytest.approx(100 / 1024, abs=0.025)
        assert not changed[~eligible].any()
        assert abs(after - before)[:, 1].max() == 3 * constants
    assert all(forest.sizes[root] < size for root in [breeder.shrink(seed) for _ in range(200)])
    grown = [breeder.size_fair(seed) for _ in range(3000)]
    growth = forest.sizes[grown] - size
    assert abs(growth.mean()) < 0.15
    assert 0 < abs(growth).max() <= 15


def prefix(forest, root):
    function, arguments, value = forest.nodes[root]
    below = [node for one in arguments[arguments >= 0] for node in prefix(forest, one)]
    return [(int(function), float(value)), *below]


def test_a_chain_of_200_000_nodes(wisconsin):
    breeder = tree.new_breeder(wisconsin, TreeSettings(), np.random.default_rng(0))
    forest, root = breeder.forest, 0
    one = forest.constant(1)
    for step in range(100_000):
        root = forest.call("add", *((root, one) if step % 2 else (one, root)))
    assert forest.sizes[root] == 200_001
    children = [
        breeder.crossover(root, root),
        breeder.mutate_points(root, False),
        breeder.shrink(root),
    ]
    evaluator = Evaluator(forest, wisconsin.inputs)
    assert np.array_equal(evaluator.outputs(np.array([root]))[0], wisconsin.inputs[0] + 100_000)
    for child in np.array(children)[:, None]:
        expected = evaluate(forest.program(child), wisconsin.inputs)
        assert np.array_equal(evaluator.outputs(child), expected, equal_nan=True)


def test_growth_past_the_limit_is_explained(wisconsin):
    with pytest.raises(CgpError, match="grew past memory_mb = 1"):
        tree.fit(wisconsin, TreeSettings(start="records", memory_mb=1), 1, Watch())


def test_seeds_fit_exactly(wisconsin):
    inputs, targets = wisconsin[:2]
    root = seeds.from_records(forest := Forest(9, 100), inputs, targets)
    assert np.array_equal(outputs_of(forest, root, inputs), targets)

    close = (
        np.float32(1)
        + np.random.default_rng(0).integers(9, size=inputs.shape).astype("f4") * 2**-21
    )
    for values in (inputs, close):
        fitted = DecisionTreeClassifier(max_leaf_nodes=40, random_state=0).fit(values.T, targets)
        root = seeds.from_decision_tree(forest := Forest(9, 100), fitted.tree_)
        rates = fitted.predict_proba(values.T)[:, 1].astype(np.float32)
        assert np.array_equal(outputs_of(forest, root, values), rates)

    picture = pictures.patterns()
    root = pictures.exact_program(
        forest := Forest(2, 100), Problem(picture.values, picture.labels, 1)
    )
    assert np.array_equal(outputs_of(forest, root, picture.values.astype("f4")), picture.labels)


def test_selection():
    scores, sizes = np.array([5, 9, 9, 4, 7, 9.0]), np.array([1, 8, 9, 3, 4, 8])
    assert front(scores, sizes).tolist() == [0, 4, 1]
    # A crowded point of the front, a lonely one, and one that both dominate.
    kinds = np.repeat([0, 1, 2], [60, 20, 20])
    scores, sizes = np.array([9.0, 5, 1])[kinds], np.array([9, 1, 20])[kinds]
    winners = kinds[pareto_winners(scores, sizes, 20_000, np.random.default_rng(0))]
    assert np.bincount(winners, minlength=3) / 20_000 == pytest.approx(
        [0.8**7, 1 - 0.8**7, 0], abs=0.01
    )


def test_the_top_fifth_shares_ties():
    targets = np.array([1, 1, 0, 0, 1, 0, 0, 0, 0, 1])
    ranks = np.array([[9, 5, 5, 5, 5, 0, 0, 0, 0, 0], [1] * 10])
    assert METRICS["top_fifth"].score(ranks, targets).tolist() == [1.5 / 4, 0.2]


def test_held_out_rows_change_no_decision(wisconsin):
    settings = TreeSettings(start="records", records=20, population=60, generations=8)
    blind = tree.fit(wisconsin, settings, 3, Watch())
    watched = tree.fit(wisconsin, settings, 3, Watch(held_out=lambda program: program.outputs % 7))
    assert (
        blind.candidates[0].program.nodes.tobytes() == watched.candidates[0].program.nodes.tobytes()
    )
    assert blind.candidates[0].size == watched.candidates[0].size
    assert (
        blind.candidates[0].predict(wisconsin.inputs) == wisconsin.targets
    ).mean() == blind.train_score


SHORT = (
    "--set",
    "algorithm.population=40",
    "--set",
    "algorithm.generations=6",
    "--set",
    "final.repeats=1",
)


def test_pima_needs_the_users_file_and_then_runs(tmp_path):
    assert "768 rows of eight" in cli("seeding-pima", cwd=tmp_path, status=2).stderr
    assert "ticeval2000.txt" in cli("seeding-insurance", cwd=tmp_path, status=2).stderr
    made_up = np.random.default_rng(0).normal(size=(768, 8)).round(2)
    labels = made_up[:, 1].argsort().argsort() >= 500
    np.savetxt(tmp_path / "pima.csv", np.column_stack([made_up, labels]), "%g", ",")
    cli("seeding-pima", *SHORT, cwd=tmp_path)
    out = tmp_path / "results/seeding-pima"
    runs, fronts = cgp_hpc.load_runs(out), cgp_hpc.load_fronts(out)
    assert (fronts.groupby("run_id")["generation"].nunique() == 7).all()
    run = runs[runs["variant"] == "576 records"].iloc[0]
    seed = fronts[fronts["run_id"] == run["run_id"]].iloc[0]
    assert (seed["train_score"], seed["test_score"]) == (1, 118 / 192)
    cli("replay", out, run["run_id"])
    rows = cgp_hpc.load_test_rows(out, run["run_id"])
    predicted = cgp_hpc.load_model(out, run["run_id"]).predict(rows)
    assert (predicted == rows["column_9"]).mean() == run["test_score"]
    assert "highest hits" in (out / "report/index.html").read_text()


def test_a_users_image(tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(9, 13), dtype=np.uint8).repeat(2, axis=1)
    Image.fromarray(pixels).convert("RGB").save(tmp_path / "mine.png")
    cli("seeding-image", *SHORT, "--set", "datasets.patterns.path=mine.png", cwd=tmp_path)
    with cgp_hpc.load_analysis(tmp_path / "results/seeding-image") as analysis:
        original, exact, *smaller = decoded(analysis)["patterns"]
    assert np.array_equal(original.pixels, pixels)
    assert np.array_equal(exact.pixels, pixels)
    assert smaller[-1].nodes < exact.nodes
