import numpy as np
import pytest

from cgp_hpc.learners import Watch, tree
from cgp_hpc.learners.settings.tree import TreeSettings
from cgp_hpc.tasks.task import Problem


def noisy_rows(seed, count):
    """One attribute tells a little, and the other nine only let a program learn rows by heart."""
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(10, count)).astype(np.float32)
    return Problem(inputs, (inputs[0] + rng.normal(0, 1.5, count) > 0).astype(int), 1, "accuracy")


def test_a_quarter_of_each_class_is_kept_for_choosing():
    whole = noisy_rows(0, 400)
    evolving, kept = tree.divide(whole, 0.25, seed=1)
    assert np.bincount(kept.targets) == pytest.approx(np.bincount(whole.targets) / 4, abs=1)
    assert sorted([*evolving.inputs[0], *kept.inputs[0]]) == sorted(whole.inputs[0])


def test_the_answer_is_not_the_seed_that_learnt_its_rows_by_heart():
    new_rows = noisy_rows(99, 4000)

    def mean_score(validation):
        settings = TreeSettings(
            start="decision_tree", leaves=60, population=100, generations=10, validation=validation
        )
        watch = Watch(bool, lambda program: np.zeros(len(program.outputs)))
        fits = (tree.fit(noisy_rows(seed, 600), settings, seed, watch) for seed in range(6))
        return np.mean(
            [new_rows.score_of(one.candidates[0].predict(new_rows.inputs)) for one in fits]
        )

    assert mean_score(0.25) > mean_score(0) + 0.02
