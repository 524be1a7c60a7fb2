"""Tree GP beside two other libraries."""

import random
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cgp_hpc.data import builtin
from cgp_hpc.data.dataset import Holdout
from cgp_hpc.learners import Watch, tree
from cgp_hpc.learners.settings import TreeSettings
from cgp_hpc.programs.functions import function_at
from cgp_hpc.programs.program import CONSTANT
from cgp_hpc.registry import FUNCTIONS
from cgp_hpc.runs.execute import prepare
from cgp_hpc.study.identity import FINAL, Condition, Config, Design, Run
from cgp_hpc.tasks.task import Problem
from cgp_hpc.tree import seeds
from cgp_hpc.tree.evaluation import Evaluator
from cgp_hpc.tree.forest import Forest
from cgp_hpc.tree.selection import pareto_winners

from . import seconds

SETTINGS = TreeSettings(start="records", constants=tuple(map(float, range(-1, 11))))


def _prefix(forest: Forest, root: int) -> list[tuple[str, float]]:
    if root < forest.n_inputs:
        return [("input", root)]
    function, arguments, value = forest.nodes[root]
    if function == CONSTANT:
        return [("constant", value)]
    below = (node for one in arguments[arguments >= 0] for node in _prefix(forest, one))
    return [(function_at(function).name, 0), *below]


class DeapRun:
    """The same algorithm on DEAP's trees and operators, with every node a NumPy call."""

    def __init__(self, problem: Problem) -> None:
        from deap import gp

        self.gp, self.problem = gp, problem
        self.set = gp.PrimitiveSet("main", len(problem.inputs))
        self.values: dict[str, Any] = {
            f"ARG{index}": row for index, row in enumerate(problem.inputs)
        }
        for primitive in (FUNCTIONS[name] for name in SETTINGS.functions):
            source = f"lambda a, b=0, c=0, d=0: np.float32({primitive.numpy.format(*'abcd')})"
            self.values[primitive.name] = eval(source)
            self.set.addPrimitive(self.values[primitive.name], primitive.arity, primitive.name)
        for constant in SETTINGS.constants:
            self.values[str(constant)] = np.float32(constant)
            self.set.addTerminal(constant)

    def hits(self, individual: Any) -> int:
        stack: list[Any] = []
        for node in reversed(individual):  # gp.compile cannot parse trees this large
            value = self.values[node.name]
            stack.append(value(*[stack.pop() for _ in range(node.arity)]) if node.arity else value)
        return int(((stack[0] >= 0.5) == self.problem.targets).sum())

    def _points(self, child: Any, constants: bool) -> None:
        for index, node in enumerate(child):
            if (
                node.name.startswith("ARG")
                or bool(node.arity) == constants
                or random.random() > 100 / 1024
            ):
                continue
            if constants:
                near = [one for one in SETTINGS.constants if 0 < abs(one - node.value) <= 3]
                child[index] = self.set.mapping[str(random.choice(near))]
            else:
                child[index] = random.choice(
                    [one for one in self.set.primitives[object] if one.arity == node.arity]
                )

    def child(self, mother: Any, father: Any) -> Any:
        child, choice = self.gp.PrimitiveTree(mother), random.randrange(40)
        if choice < 2:
            self._points(child, constants=bool(choice))
        elif choice == 2:
            self.gp.mutShrink(child)
        elif choice == 3:
            self.gp.mutUniform(child, lambda pset, type_: self.gp.genGrow(pset, 0, 2), self.set)
        else:
            scion = father[father.searchSubtree(random.randrange(len(father)))]
            child[child.searchSubtree(random.randrange(len(child)))] = scion
        return child

    def run(self) -> None:
        forest = Forest(len(self.problem.inputs), 100)
        nodes = _prefix(forest, seeds.from_records(forest, *self.problem[:2]))
        names = (
            {"input": f"ARG{value}", "constant": str(float(value))}.get(name, name)
            for name, value in nodes
        )
        seed, rng = (
            self.gp.PrimitiveTree(map(self.set.mapping.get, names)),
            np.random.default_rng(1),
        )
        population, hits = [seed] * SETTINGS.population, [self.hits(seed)] * SETTINGS.population
        for _ in range(SETTINGS.generations):
            sizes = np.array([len(one) for one in population])
            couples = pareto_winners(np.array(hits), sizes, 2 * len(sizes), rng).reshape(-1, 2)
            population = [
                self.child(population[mother], population[father]) for mother, father in couples
            ]
            with np.errstate(all="ignore"):
                hits = [self.hits(one) for one in population]


def _beside_deap() -> dict[str, float]:
    run = Run(Design(1, folds=2), Config(Condition("wisconsin", "none", 0), SETTINGS), FINAL, 0, 0)
    problem = prepare(
        run, replace(builtin.load("wisconsin"), holdout=Holdout(351, 130, False))
    ).train
    random.seed(1)
    ours = seconds(lambda: tree.fit(problem, SETTINGS, random.getrandbits(32), Watch()), 5)
    theirs = seconds(DeapRun(problem).run)
    return {"Wisconsin run, s": ours, "in DEAP, s": theirs, "times DEAP": theirs / ours}


def _beside_operon(rows: int) -> dict[str, float]:
    import pyoperon as operon

    inputs = np.random.default_rng(0).uniform(1, 2, (10, rows)).astype(np.float32)
    settings = TreeSettings(functions=("add", "mul", "quotient", "sub"), constants=(0.5, 2.0))
    breeder = tree.new_breeder(
        Problem(inputs, np.zeros(rows), 1), settings, np.random.default_rng(0)
    )
    forest, roots = breeder.forest, np.array([breeder.ramped(8) for _ in range(500)])
    evaluator = Evaluator(forest, inputs, cache_bytes=0)  # so that every node is computed

    data = operon.Dataset(np.asfortranarray(inputs.T))
    variables = sorted(data.Variables, key=lambda variable: variable.Index)
    functions = {"add": "Add", "sub": "Sub", "mul": "Mul", "quotient": "Div"}

    def convert(name: str, value: float) -> Any:
        if name in functions:
            return getattr(operon.Node, functions[name])()
        if name == "constant":
            return operon.Node.Constant(float(value))
        node = operon.Node.Variable(1.0)
        node.HashValue = variables[int(value)].Hash
        return node

    trees = [
        operon.Tree([convert(*node) for node in reversed(_prefix(forest, root))]).UpdateNodes()
        for root in roots
    ]
    span, results = operon.Range(0, rows), np.zeros(len(trees) * rows, np.float32)

    def evaluate_ours() -> None:
        done = 0
        while done < len(roots):
            done += len(evaluator.outputs(roots[done:]))

    ours = seconds(evaluate_ours, 9)
    theirs = seconds(lambda: operon.EvaluateTrees(trees, data, span, results, 1), 9)
    same = np.isclose(results[: 5 * rows], evaluator.outputs(roots[:5]).ravel(), rtol=0.01).mean()
    node_rows = forest.sizes[roots].sum() * rows / 1e9
    return {
        f"{rows:,} rows, G node-rows/s": node_rows / ours,
        f"{rows:,} rows, pyoperon's": node_rows / theirs,
        f"{rows:,} rows, times pyoperon": theirs / ours,
        f"{rows:,} rows, share of values that agree": same,
    }


def measure(options: Namespace) -> pd.DataFrame:
    tree.load()
    return pd.DataFrame({"": _beside_operon(1000) | _beside_operon(50_000) | _beside_deap()})
