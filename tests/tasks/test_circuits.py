import io
import itertools
import random
import subprocess

import numpy as np
import pandas as pd
import pytest
from helpers import cli, tool, write_study

import cgp_hpc
from cgp_hpc.data.reading.truth_tables import read_truth_table
from cgp_hpc.errors import InputError
from cgp_hpc.registry import PROBLEMS
from cgp_hpc.study.loader import load_study
from cgp_hpc.study.sources import load_datasets


def number(bits):
    return int("".join(map(str, bits)), 2)


@pytest.mark.parametrize(
    ("name", "shape", "rule"),
    [
        ("parity-5", (5, 32, 1), lambda bits: bits.count(1) % 2 == 0),
        ("encode-16", (16, 16, 4), lambda bits: bits.index(1) if sum(bits) == 1 else None),
        ("decode-4", (4, 16, 16), lambda bits: 2 ** (15 - number(bits))),
        ("multiply-3", (6, 64, 6), lambda bits: number(bits[:3]) * number(bits[3:])),
        ("adder-4", (9, 512, 5), lambda bits: number(bits[:4]) + number(bits[4:8]) + bits[8]),
    ],
)
def test_named_circuits(name, shape, rule):
    circuit = PROBLEMS[name].load()
    assert (*circuit.values.shape, circuit.labels.shape[1]) == shape
    assert len(np.unique(circuit.values, axis=1).T) == shape[1]
    assert list(map(number, circuit.labels)) == list(map(rule, circuit.values.T.tolist()))


def read(tmp_path, text, name="c.pla"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_truth_table(tmp_path / name)


def as_dict(table):
    rows = zip(table.inputs.T.tolist(), table.outputs.tolist(), strict=True)
    return {tuple(inputs): outputs for inputs, outputs in rows}


def plain_pla(cubes, kind, n_inputs, n_outputs):
    """Each row looks at every line."""
    table = {}
    for row in itertools.product((0, 1), repeat=n_inputs):
        covering = [
            o for i, o in cubes if all(c in ("-", str(b)) for c, b in zip(i, row, strict=True))
        ]
        table[row] = []
        for said in ({outputs[place] for outputs in covering} for place in range(n_outputs)):
            unsaid = -1 if "r" in kind and "0" not in said else 0
            table[row].append(-1 if "d" in kind and "-" in said else 1 if "1" in said else unsaid)
    return {row: outputs for row, outputs in table.items() if max(outputs) >= 0}


@pytest.mark.parametrize("seed", range(40))
def test_random_pla_files_match_the_plain_reading(tmp_path, seed):
    rng, kind = random.Random(seed), ["f", "fd", "fr", "fdr"][seed % 4]
    n_inputs, n_outputs = rng.randint(1, 6), rng.randint(2, 5)
    signs = ["1", *(rng.choice("01") for _ in range(n_outputs - 1))]  # so that none contradict
    cubes = [
        (
            "".join(rng.choices("01-", k=n_inputs)),
            "1"
            + "".join(
                rng.choice([sign, "-", "~", sign if "r" in kind else "0"]) for sign in signs[1:]
            ),
        )
        for _ in range(rng.randint(1, 9))
    ]
    gap, end = rng.choice([" ", "\t", "|", " | ", ""]), rng.choice(["\n", "\r\n", " # é\n", "\n\n"])
    lines = [f".i {n_inputs}", f".o {n_outputs}", f".type {kind}", *map(gap.join, cubes), ".e"]
    text = end.join(lines).encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    assert as_dict(read(tmp_path, text)) == plain_pla(cubes, kind, n_inputs, n_outputs)


def test_outputs_may_stand_on_the_next_line(tmp_path):
    table = read(tmp_path, ".i 2\n.o 1\n.p 2\n01\n1\n1-\n1")
    assert table.outputs.ravel().tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("width", [8, 16, 32, 64])
@pytest.mark.parametrize("name", ["parity-3", "adder-3", "encode-4", "decode-2"])
def test_plu_files_of_any_word_size(tmp_path, name, width, direction):
    circuit = PROBLEMS[name].load()
    columns = np.vstack([circuit.values, circuit.labels.T])[:, ::direction].tolist()
    lines = [
        " ".join(str(number(column[start : start + width][::-1])) for column in columns)
        for start in range(0, len(circuit.labels), width)
    ]
    head = f".i {len(circuit.values)}\n.o {circuit.labels.shape[1]}\n.p {len(lines)}\n"
    found = read(tmp_path, head + "\n".join(lines) + "\n.e", "c.plu")
    assert as_dict(found) == as_dict(found._replace(inputs=circuit.values, outputs=circuit.labels))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("c.pla", ".i 2\n.o 1\n01 1\n0 1", "line 4: expected 2 inputs and 1 outputs"),
        ("c.pla", ".i 2\n.o 2\n011 1", "line 3: expected 2 inputs"),
        ("c.pla", ".i 2\n.o 1\n0a 1", "line 3: 'a' in '0a 1' is not 0, 1 or -"),
        ("c.pla", ".i 21\n.o 1", "line 1: 21 inputs; the limit is 20"),
        ("c.pla", ".i 20\n.o 100000\n" + "1" * 100_020, "needs about"),
        ("c.pla", ".i two\n.o 1", "line 1: .i needs the number of inputs"),
        ("c.pla", ".o 1\n1 1", "needs a line '.i N'"),
        ("c.pla", ".i 1\n.o 1\n.p 2\n1 1", "line 3: .p announces 2 lines, but there are 1"),
        ("c.pla", ".i 1\n.o 1\n.phase 0\n1 1", "line 3: .phase is not supported"),
        ("c.pla", ".i 1\n.o 1\n.type r\n1 1", "line 3: unknown .type 'r'"),
        ("c.pla", ".i 1\n.o 1\n.type fr\n- 1\n0 0", "line 5: it gives a row the output"),
        ("c.pla", ".i 1\n.o 1\n- -", "every output is a don't-care"),
        ("c.pla", ".i 2\n.o 1\n.ilb a\n11 1", "line 3: .ilb has 1 names for 2"),
        ("c.pla", ".i 1\n.o 1\n.ilb a\n.ob a\n1 1", "line 4: .* the name 'a' twice"),
        ("c.pla", ".i 1\n.o 1\n1 1\n.e\n0 1", "line 5: there is more after the end"),
        ("c.plu", ".i 2\n.o 1\n12 10", "line 3: 2 numbers, where .i and .o make 3"),
        ("c.plu", ".i 2\n.o 1\n12 10 -1", "line 3: '-1' is not a whole number"),
        ("c.plu", ".i 1\n.o 1\n2 1\n2 2", "line 4: the inputs 0 were given other outputs"),
    ],
    ids=lambda value: value[:30],
)
def test_a_malformed_file_is_explained(tmp_path, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(tmp_path, text, name)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"algorithm": {"functions": ["and", "add"]}}, "'add' is not one"),
        ({"algorithm": {"score": "accuracy"}}, "needs the score right_bits"),
        ({"algorithm": {"scale": True}}, "not scaled"),
        ({"algorithm": {"constants": [2]}}, "only be 0 and 1"),
        ({"algorithm": {"filter": "correlation"}}, "cannot be filtered"),
        ({"algorithm": {"learner": "tree"}}, "needs learner: cgp"),
        ({"algorithm": {"learner": "random_forest"}}, "is for classification and regression"),
        ({"algorithm": {"solved_error": 2}}, "solved_error: .*at most 1"),
        ({"algorithm": {"dag": True, "reorder": True, "nodes": 9}}, "reorder: with dag"),
        ({"algorithm": {"crossover": "uniform"}}, "crossover: .*at least 2 parents"),
        ({"algorithm": {"population": 9}}, "population: .*needs selection: tournament"),
        ({"redundancy": {"kinds": "noise", "percent": 50}}, "takes no redundancy"),
        ({"protocol": "published"}, "only for classification"),
        ({"datasets": [{"name": "parity-3", "holdout": {"rows": 4}}]}, "takes no holdout"),
        ({"datasets": [{"name": "parity-3", "task": "regression"}]}, "its task is circuit"),
        ({"datasets": ["parity-21"]}, "did you mean 'parity-2"),
    ],
)
def test_a_setting_that_makes_no_sense_is_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=f"study.yaml.*{message}"):
        load_datasets(
            load_study(str(write_study(tmp_path, {"datasets": ["parity-3"]} | change))), {}
        )


PLA = """.i 4
.o 3
.ilb a[0] n1 c.in idle
.ob sum n2 always
10-- 101
01-- 101
111- 011
00-- 001
110- 001
"""


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("solved")
    (folder / "mine.pla").write_text(PLA)
    (folder / "open.pla").write_text(".i 3\n.o 2\n.type fr\n11- 1-\n00- 01\n")
    entries = [{"name": name, "path": f"{name}.pla"} for name in ("mine", "open")]
    entries[0]["algorithm"] = {"functions": ["and", "nor", "xor", "not"], "constants": [0, 1]}
    study = {"datasets": ["parity-3", *entries], "folds": 2, "final": {"repeats": 3}}
    cli(write_study(folder, study), "--out", folder, "--workers", 1, report=True)
    return folder


def test_a_name_is_a_whole_study(solved):
    runs = cgp_hpc.load_runs(solved)
    assert runs.groupby("dataset")["seed"].nunique().tolist() == [6, 6, 6]
    assert runs["solved"].all()
    assert (runs[["train_score", "test_score"]] == 1).all(axis=None)
    assert runs.query("dataset == 'parity-3'")["evaluations"].nunique() == 6
    assert "identical" in cli("replay", solved, runs["run_id"][0]).stdout


@pytest.mark.parametrize("form", ["blif", "verilog"])
def test_an_outside_tool_proves_an_export_equal_to_its_pla(solved, tmp_path, form):
    def verdict(circuit):
        path = tmp_path / f"evolved.{form[0] if form == 'verilog' else form}"
        path.write_text(circuit.export(form))
        command = [tool("berkeley-abc"), "-c", f"cec {solved / 'mine.pla'} {path}"]
        return subprocess.check_output(command, text=True)

    for run_id in cgp_hpc.load_runs(solved).query("dataset == 'mine'")["run_id"]:
        model = cgp_hpc.load_model(solved, run_id)
        assert "Networks are equivalent" in verdict(model)
    model.outputs.reverse()
    assert "NOT EQUIVALENT" in verdict(model)


def test_predict_and_the_python_export_give_the_table(solved, tmp_path):
    run_id = cgp_hpc.load_runs(solved).query("dataset == 'mine'")["run_id"].iloc[0]
    rows, python = cgp_hpc.load_test_rows(solved, run_id), {}
    rows.to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "model.json").write_text(cli("export", solved, run_id).stdout)
    printed = cli("predict", tmp_path / "model.json", tmp_path / "rows.csv").stdout
    wanted = rows[["sum", "n2", "always"]]
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(printed)), wanted, check_dtype=False)
    exec(cgp_hpc.load_model(solved, run_id).export("python"), python)
    assert np.array_equal(python["predict"](rows), wanted)
    with pytest.raises(InputError, match="are not 0 or 1"):
        cgp_hpc.load_model(solved, run_id).predict(rows.assign(n1=2))


def test_only_a_circuit_becomes_hardware(reference):
    model = cgp_hpc.load_model(reference, cgp_hpc.load_runs(reference)["run_id"][0])
    with pytest.raises(InputError, match="only a circuit"):
        model.export("blif")
