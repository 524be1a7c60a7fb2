"""`run` and `plan`, as a script uses them."""

import os
import signal
import threading
import time

import numpy as np
import pandas as pd
import pytest
from helpers import SMALL, assert_same_results

import cgp_hpc
from cgp_hpc.errors import InputError
from cgp_hpc.parallel.signals import STOPPING

MINE = {
    "datasets": [{"name": "mine", "target": "y"}],
    "algorithm": {"nodes": np.int64(20), "iterations": 1e2},
    "folds": 2,
    "final": {"repeats": 1},
}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=60).round(3), "b": rng.choice(list("xyz"), 60)})
    return table.assign(y=np.where(table["a"] > 0, "yes", "no")).sample(frac=1, random_state=0)


def test_ctrl_c_raises_and_the_same_call_resumes_to_the_commands_results(tmp_path, reference):
    def interrupt():
        while not any(tmp_path.glob("journal*")):
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    handlers = list(map(signal.getsignal, STOPPING))
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt, match="same call resumes"):
        cgp_hpc.run(SMALL, tmp_path, workers=1)
    assert list(map(signal.getsignal, STOPPING)) == handlers
    with (
        cgp_hpc.run(SMALL, tmp_path, workers=1) as results,
        cgp_hpc.load_analysis(reference) as old,
    ):
        pd.testing.assert_frame_equal(results.ranking, old.ranking)
    assert list(map(signal.getsignal, STOPPING)) == handlers
    assert_same_results(tmp_path, reference)


def test_a_frame_is_read_as_its_file_is_and_is_kept(tmp_path, frame):
    frame.to_csv(path := tmp_path / "mine.csv", index=False)
    filed = MINE | {"datasets": [{"name": "mine", "target": "y", "path": path}]}
    given = cgp_hpc.plan(MINE, data={"mine": frame})
    assert given.datasets["mine"].difference(cgp_hpc.plan(filed).datasets["mine"]) is None
    assert "'b': 3 categories" in repr(given)
    with cgp_hpc.run(MINE, tmp_path / "out", {"mine": frame}, workers=1) as results:
        model = cgp_hpc.load_model(results.folder, results.runs["run_id"].iloc[0])
    assert (model.predict(frame) == frame["y"]).mean() > 0.9
    with pytest.raises(InputError, match="data row 1 changed"):
        cgp_hpc.run(MINE, tmp_path / "out", {"mine": frame.assign(a=frame["a"] + 1)})


@pytest.mark.parametrize(
    ("study", "name", "change", "message"),
    [
        (MINE | {"fold": 3}, "mine", {}, "study: fold: unknown key; did you mean 'folds'"),
        (MINE | {"seed": object()}, "mine", {}, "not a value that a study file could hold"),
        (MINE, "mien", {}, "no data set 'mien'; did you mean 'mine'"),
        (MINE, "mine", {"y": None}, r"data\['mine'\], row 1, column 'y': the label is missing"),
        (MINE, "mine", {"n": range(60)}, "column 'n': it only counts the rows"),
    ],
)
def test_bad_input_raises_and_writes_nothing(tmp_path, frame, study, name, change, message):
    with pytest.raises(InputError, match=message):
        cgp_hpc.run(study, tmp_path / "out", {name: frame.assign(**change)})
    assert not (tmp_path / "out").exists()
