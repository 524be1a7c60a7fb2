"""Seeded tree GP as a learner."""

from functools import partial

import numpy as np

from ..programs.evaluate import evaluate
from ..programs.functions import code_of
from ..registry import DECODERS, TASKS
from ..tasks.task import Problem
from ..tree import seeds
from ..tree.evaluation import Evaluator
from ..tree.forest import Forest
from ..tree.search import Judge, Search, best_of
from ..tree.surgery import Alphabet
from ..tree.variation import Breeder
from . import FRONT, Fit, Trace, Watch
from .evolved import as_candidate, load_evaluator
from .settings import TreeSettings

N_PRIMITIVES = 255  # functions, attributes and drawn constants together
LEAST_CONSTANTS = 16


def draw_constants(inputs: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Distinct values, each within some attribute's range, and whole if the attribute is."""
    attribute = rng.integers(len(inputs), size=20 * count)
    low, high = inputs.min(axis=1).astype(float), inputs.max(axis=1).astype(float)
    values = rng.uniform(low[attribute], high[attribute])
    is_whole = (inputs == inputs.round()).all(axis=1)
    values = np.where(is_whole[attribute], values.round(), values).astype(np.float32)
    return values[np.sort(np.unique(values, return_index=True)[1])[:count]]


def decision_tree(problem: Problem, leaves: int, seed: int) -> object:
    """CART with entropy, kept small by growing only its most informative splits."""
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(
        criterion="entropy",
        max_leaf_nodes=leaves,
        min_samples_leaf=0.005,
        class_weight="balanced" if problem.balanced else None,
        random_state=seed,
    )
    return tree.fit(problem.inputs.T, problem.targets).tree_


def plant_seed(
    forest: Forest, problem: Problem, settings: TreeSettings, rng: np.random.Generator
) -> int:
    if exact := TASKS[problem.metric.task].seeds.get(settings.start):
        return exact(forest, problem)
    if not problem.targets.any():
        return forest.constant(0)
    if settings.start == "records":
        rows = rng.permutation(problem.n_rows)[: settings.records or None]
        return seeds.from_records(forest, problem.inputs[:, rows], problem.targets[rows])
    tree = decision_tree(problem, settings.leaves, int(rng.integers(2**32)))
    return seeds.from_decision_tree(forest, tree)


def new_breeder(problem: Problem, settings: TreeSettings, rng: np.random.Generator) -> Breeder:
    n_inputs = len(problem.inputs)
    count = max(N_PRIMITIVES - len(settings.functions) - n_inputs, LEAST_CONSTANTS)
    constants = settings.constants or draw_constants(problem.inputs, count, rng)
    functions = np.array([code_of(name) for name in settings.functions])
    alphabet = Alphabet(functions, np.sort(np.array(constants, np.float32)))
    return Breeder(Forest(n_inputs, settings.memory_mb), alphabet, int(rng.integers(2**63)))


def _score(problem: Problem, settings: TreeSettings, outputs: np.ndarray) -> np.ndarray:
    """Of each tree, from outputs [tree, row]."""
    return problem.score_of(DECODERS[settings.rule].predict(outputs[None]))


def _first_generation(
    breeder: Breeder,
    problem: Problem,
    settings: TreeSettings,
    watch: Watch,
    rng: np.random.Generator,
) -> Search:
    if settings.start == "random":
        roots = [breeder.ramped(index) for index in range(settings.population)]
    else:
        roots = [plant_seed(breeder.forest, problem, settings, rng)] * settings.population

    evaluator = Evaluator(breeder.forest, problem.inputs)
    judge = Judge(evaluator, partial(_score, problem, settings), watch.check)
    return Search(breeder, judge, roots, pareto=settings.selection == "pareto")


def _front_rows(search: Search, forest: Forest, watch: Watch) -> np.ndarray:
    members = best_of(search.members)
    rows = np.empty(len(members), FRONT)
    rows["generation"], rows["size"], rows["position"] = search.generation, members["size"], -1
    rows["train_score"] = members["score"]
    rows["test_score"] = watch.held_out(forest.program(members["root"]))
    return rows


def divide(problem: Problem, share: float, seed: int) -> tuple[Problem, Problem | None]:
    """The rows to evolve on, and those kept for choosing the answer, with like targets in both."""
    if share * problem.n_rows < 1:
        return problem, None
    order = np.lexsort((np.random.default_rng([seed, 2]).random(problem.n_rows), problem.targets))
    is_kept = np.empty(problem.n_rows, np.bool_)
    is_kept[order] = np.diff((np.arange(problem.n_rows + 1) * share).astype(int))
    evolving, kept = (
        problem._replace(
            inputs=problem.inputs.compress(rows, axis=1), targets=problem.targets[rows]
        )
        for rows in (~is_kept, is_kept)
    )
    return evolving, kept


def fit(problem: Problem, settings: TreeSettings, seed: int, watch: Watch) -> Fit:
    rng = np.random.default_rng(seed)
    evolving, kept = divide(problem, settings.validation, seed)
    breeder = new_breeder(evolving, settings, rng)
    search = _first_generation(breeder, evolving, settings, watch, rng)
    by_generation = [_front_rows(search, breeder.forest, watch)]
    for _ in range(settings.generations):
        search.advance(rng)
        by_generation.append(_front_rows(search, breeder.forest, watch))

    archive, fronts = search.archive, np.concatenate(by_generation)
    program = breeder.forest.program(archive["root"])
    for member, position in zip(archive, program.outputs, strict=True):
        same = (fronts["generation"] == member["generation"]) & (fronts["size"] == member["size"])
        fronts["position"][same] = position
    # The front's longest programs fit their own rows best, so other training rows judge them.
    scores = _score(kept, settings, evaluate(program, kept.inputs)) if kept else archive["score"]
    hits = np.fmax(scores, -np.inf) * problem.metric.hits(problem.targets)
    merit = hits - settings.size_penalty * archive["size"]
    chosen = int(merit.argmax())
    answer = as_candidate(program._replace(outputs=program.outputs[[chosen]]), settings)

    best = np.maximum.accumulate([rows["train_score"].max() for rows in by_generation])
    improved = np.flatnonzero(np.diff(best, prepend=-1))
    candidates = [answer._replace(size=int(archive["size"][chosen]))]
    trace = Trace(improved, best[improved], (improved + 1) * settings.population)
    budget = settings.generations, (settings.generations + 1) * settings.population
    achieved = problem.score_of(answer.predict(problem.inputs)) if kept else scores[chosen]
    return Fit(candidates, trace, float(achieved), *budget, False, fronts)


def _warm_up() -> None:
    problem = Problem(np.zeros((1, 2), np.float32), np.arange(2), 1)
    breeder = new_breeder(problem, TreeSettings(), np.random.default_rng(0))
    root = breeder.mutate_points(breeder.ramped(8), constants=False)
    roots = [breeder.crossover(root, root) for _ in range(5)]
    Evaluator(breeder.forest, problem.inputs).outputs(np.array(roots))


def load() -> None:
    load_evaluator()
    _warm_up()
