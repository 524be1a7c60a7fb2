"""`predict`, the JSON model, the estimator and the exports are one model."""

import io
import re
import subprocess
import sys
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest
from tables import DIALECTS, random_table, read, write

from cgp_hpc import CGPClassifier, CGPRegressor, Model
from cgp_hpc.cli.arguments import parse
from cgp_hpc.cli.exporting import predict
from cgp_hpc.data.folds import Split
from cgp_hpc.data.inputs import fit_inputs
from cgp_hpc.data.redundancy import BASELINE, input_values
from cgp_hpc.errors import InputError
from cgp_hpc.learners import Watch, cgp
from cgp_hpc.learners.settings import CgpSettings
from cgp_hpc.models import python
from cgp_hpc.models.assemble import assemble, describe_inputs
from cgp_hpc.programs.functions import code_of
from cgp_hpc.programs.program import NODE, UNUSED, Program
from cgp_hpc.registry import DECODERS, FUNCTIONS
from cgp_hpc.tasks.task import Problem


def exported(model):
    exec(model.export("python"), module := {})
    return module


def built(dataset, calls, outputs):
    """The model of these (function, arguments), as its JSON gives it."""
    inputs = describe_inputs(dataset, fit_inputs(dataset, np.arange(len(dataset.labels))))
    nodes = [(code_of(name), [*given, *[UNUSED] * 4][:4], 0) for name, *given in calls]
    program = Program(len(inputs), np.array(nodes, NODE), np.array(outputs))
    model = assemble(dataset, inputs, program, "largest", range(len(dataset.classes)))
    return Model.model_validate_json(model.export("json"))


def summing(dataset):
    """A model that reads every input."""
    count = len(fit_inputs(dataset, np.arange(len(dataset.labels))))
    calls = [("add", count + n - 2 if n > 1 else 0, n) for n in range(1, count)]
    return built(dataset, calls, [2 * count - 2] * (1 if len(dataset.classes) == 2 else 3))


@pytest.fixture
def command(tmp_path, capsys):
    def run(model, table, *words):
        (tmp_path / "m.json").write_text(model.export("json"))
        if not isinstance(table, Path):
            text, table = table, tmp_path / "new.csv"
            table.write_bytes(text if isinstance(text, bytes) else text.encode())
        predict(parse(["predict", str(tmp_path / "m.json"), str(table), *words]))
        out, err = capsys.readouterr()
        return pd.read_csv(io.StringIO(out), dtype=str), err

    return run


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_models_of_random_tables_agree_in_every_form(tmp_path, command):
    functions = tuple(name for name, function in FUNCTIONS.items() if function.arity <= 2)
    settings = CgpSettings(nodes=150, iterations=150, functions=functions)
    for seed, dialect in enumerate(DIALECTS[::3]):
        path = write(random_table(rng := np.random.default_rng(seed)), dialect, rng, tmp_path)
        dataset, every = (
            read(tmp_path, None, name=path.name, one_hot=seed % 4 > 0),
            np.ones(40, bool),
        )
        inputs = fit_inputs(dataset, np.arange(40))
        values = input_values(dataset, inputs, BASELINE, 0, Split(every, ~every))
        [best, *_] = cgp.fit(Problem(values, dataset.labels, 3), settings, seed, Watch()).candidates
        model = assemble(
            dataset, describe_inputs(dataset, inputs), best.program, "largest", range(3)
        )
        expected = [dataset.classes[label] for label in best.predict(values)]
        assert command(model, path)[0]["label"].tolist() == expected, dialect

        encoding = dialect.encoding.removesuffix("-be")
        options = {"sep": dialect.delimiter, "encoding": encoding}
        options["skiprows"] = int(dialect.form == "title")
        if dataset.reading["grouped"]:  # 5 may be 5 or 5.000, and the export says what to do
            assert "dtype=str" in summing(dataset).export("python")
            options["dtype"] = str
        frame, whole = pd.read_csv(path, **options), summing(dataset)
        assert list(model.predict(frame)) == list(exported(model)["predict"](frame)) == expected
        assert np.allclose(exported(whole)["outputs"](frame), values.sum(axis=0), atol=1e-4), (
            dialect
        )


def test_the_python_export_has_the_engines_bits(tmp_path):
    rng = np.random.default_rng(0)
    anything = rng.integers(2**32, size=20_000, dtype=np.uint32).view(np.float32)
    x = np.concatenate([anything[np.isfinite(anything)], rng.normal(0, 30, 20_000), [0, np.inf]])
    part = {"column": "x", "fill": 0, "mean": 0, "scale": 1}
    nodes = [{"function": name, "arguments": [0]} for name in ("sin", "cos", "exp", "log")]
    nodes += [{"function": one["function"], "arguments": [1]} for one in nodes]
    fields = {"format": "cgp_hpc model", "version": 2, "target": "y", "rule": "largest"}
    fields |= {"classes": [*"abcdefgh"], "categories": {}, "outputs": list(range(1, 9))}
    model = Model(**fields, inputs=[{"name": "x", "parts": [part]}], nodes=nodes)
    expected = model.compute({"x": x}, len(x))
    assert np.array_equal(exported(model)["outputs"]({"x": x}), expected, equal_nan=True)
    (tmp_path / "alone.py").write_text(model.export("python"))
    check = "import sys, alone; alone.predict({'x': ['1']}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", check], cwd=tmp_path, text=True)
    assert not {"cgp_hpc", "pandas", "numba"} & set(loaded.split())


@pytest.fixture
def plain():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(50, 9, 200), "b": rng.normal(5, 1, 200)}).round(2)
    return table.assign(label=(table["a"] > 50) * 1)


def test_a_regressions_export_reads_numbers_as_they_are_written():
    table = pd.DataFrame({"share": [f"{n * 7 % 100}%" for n in range(60)]})
    fitted = CGPRegressor(iterations=200, random_state=0).fit(table, np.arange(60) * 7 % 100)
    assert np.ptp(expected := fitted.predict(table)) > 50
    assert np.array_equal(exported(fitted)["predict"](table), expected)


def test_the_export_carries_no_two_things_of_one_name():
    names = [name for defined, _, _ in python._library() for name in defined]
    names += {part.__name__ for one in DECODERS.values() for part in one if part} - {"<lambda>"}
    assert len(names) == len(set(names))


def test_the_export_says_what_pandas_loses(tmp_path, plain):
    table = plain.assign(code=["01", "1", "NA", ""] * 50)
    text = summing(read(tmp_path, table, categories="code")).export("python")
    assert "pandas cannot tell ['', '01', '1', 'NA'] from other values of 'code'" in text
    assert "pandas cannot" not in summing(read(tmp_path, plain)).export("python")


def test_predict_remembers_how_its_table_was_written(tmp_path, command):
    header = "rent\tday\ttown\trooms\tlabel\n"
    rows = ["1.200\t01/02/2020\tŁódź\t2\tx\n", "9.100\t02/01/2021\tBrno\t3\ty\n"]
    table = header + "".join(rows) + "5.000\t12/31/2020\tBrno\t2,5\ty\n"
    model = summing(read(tmp_path, table.encode("cp1250"), encoding="cp1250"))
    for encoding in ("cp1250", "utf-8"):
        predicted, said = command(model, (header + "".join(rows)).encode(encoding))
        assert (predicted["label"].tolist(), said) == (["x", "y"], "")
    assert command(model, normalize("NFD", header + rows[0]))[1] == ""
    assert command(model, "rent,day,town,rooms\n9100.5,31/12/2020,Brno,3\n")[1] == ""
    frame = pd.read_csv(io.StringIO(table), sep="\t")
    for predict_from in (exported(model)["predict"], model.predict):
        assert predict_from(frame).tolist() == model.predict(tmp_path / "table.csv").tolist()
        with pytest.raises(ValueError, match="'rent' seems to have points for thousands"):
            predict_from(frame[2:])


@pytest.mark.parametrize("trained", ["utf-8", "utf-16"])
def test_predict_takes_another_encoding_than_its_tables(tmp_path, command, trained):
    table = "größe,label\n-1.5,x\n2.5,y\n"
    model = summing(read(tmp_path, table.encode(trained)))
    expected = command(model, table.encode(trained))[0]
    assert command(model, table.encode("cp1252"))[0].equals(expected)


def test_any_column_of_a_new_table_outranks_what_the_model_remembers(tmp_path, plain, command):
    model = summing(read(tmp_path, plain[["a", "label"]]))
    assert "such as 51500" in command(model, "a;other\n51,500;1\n")[1]
    assert command(model, "a;other\n51,500;1,5\n")[1] == ""


def test_predict_places_unnamed_columns_or_refuses(tmp_path, plain, command):
    def text(table):
        return table.to_csv(header=False, index=False)

    table = plain.assign(id=np.arange(1000, 1200))[["id", "a", "b", "label"]]
    model = summing(read(tmp_path, text(table), target="-1", drop="1"))
    expected = command(model, text(table))[0]
    for lacks, position in (("id", 1), ("label", 4)):
        predicted, said = command(model, text(table.drop(columns=lacks)))
        assert predicted.equals(expected)
        assert f"lacks column {position}" in said
    assert "200 of 200 rows have no value" in command(model, text(table.assign(a=None)))[1]
    for columns in (["a", "b"], ["id", "b", "label"]):
        with pytest.raises(InputError, match="cannot be placed"):
            command(model, text(table[columns]))
    frame = pd.read_csv(tmp_path / "table.csv", header=None)
    assert exported(model)["predict"](frame).tolist() == expected["column_4"].tolist()
    with pytest.raises(ValueError, match="3 columns, but the model's table had 4"):
        exported(model)["predict"](frame.iloc[:, 1:])


def test_predict_reports_what_it_filled_in_or_found_far_out(tmp_path, plain, command):
    model = summing(read(tmp_path, plain))
    assert command(model, plain.to_csv())[1] == ""
    low, median, high = plain["a"].quantile([0, 0.5, 1])
    for a, message in (
        (None, f"line 2, column 'a': 200 of 200 rows have no value, and got {median:g}"),
        (plain["a"].mask(plain.index == 7), "line 9, column 'a': 1 of 200 rows have no value"),
        (plain["a"] * 1000, f"200 of 200 rows are far outside the training range, {low} to {high}"),
        (plain["a"] / 1000, "200 of 200 rows are far outside"),
        (plain["a"].mask(plain.index == 3, 999), "line 5, column 'a': 1 of 200 .* such as 999"),
    ):
        assert re.search(message, command(model, plain.assign(a=a).to_csv())[1])
        with pytest.warns(UserWarning, match="column 'a'"):
            model.predict(plain.assign(a=a))


@pytest.mark.parametrize(
    ("before", "now"), [("${}", "€{}"), ("{}", "{}%"), ("2020-01-{:02}", "202001{:02}")]
)
def test_predict_refuses_another_unit(tmp_path, plain, command, before, now):
    days = plain.index % 7 + 1
    model = summing(read(tmp_path, plain.assign(a=days.map(before.format))))
    with pytest.raises(InputError, match=r"column 'a': it has .*, but the model's table had"):
        command(model, plain.assign(a=days.map(now.format)).to_csv())


def test_predict_takes_one_column_beside_an_index(tmp_path, plain, command):
    model = summing(read(tmp_path, plain[["a", "label"]]))
    assert (
        command(model, plain[["a"]].to_csv())[0]["label"].tolist() == model.predict(plain).tolist()
    )


def test_predict_carries_an_id(tmp_path, plain, command):
    model, ids = summing(read(tmp_path, plain)), [f"{n:04}" for n in range(200)]
    predicted, _ = command(model, plain.assign(ID=ids).to_csv(index=False), "--id", "id")
    assert predicted.to_dict("list") == {"ID": ids, "label": model.predict(plain).tolist()}
    with pytest.raises(InputError, match="--id: no column 'key'"):
        command(model, plain.to_csv(), "--id", "key")


def test_formulas_say_where_float32_is_not_real_numbers(tmp_path, plain, command):
    dataset = read(tmp_path, plain)
    model = built(dataset, [("exp", 0), ("exp", 2), ("exp", 3), ("sub", 4, 4), ("exp", 5)], [6])
    z = (plain["a"] - plain["a"].mean()) / plain["a"].std()
    overflows = (np.exp(np.exp(z)) > np.log(3.4e38)).sum()
    assert model.rounding.undefined == model.rounding.out_of_range == overflows > 0
    assert 0 < model.rounding.differing <= overflows
    for form in ("sympy", "latex", "dot", "python"):
        assert f"On {overflows} of 200 rows of its table, the model overflows" in model.export(form)
    assert f"{overflows} of 200 rows overflow" in command(model, plain.to_csv())[1]
    vanishing = built(dataset, [("mul", n, n) for n in (0, *range(2, 7))], [7])
    assert vanishing.rounding.differing == (abs(z) ** 64 < 7e-46).sum() > 0
    assert "underflows" in vanishing.export("sympy")
    assert "Float64 does so on 0 of 200" in summing(dataset).export("sympy")


@pytest.mark.parametrize(("offset", "unit"), [(1_700_000_000, 100), (0, 1e-12), (0, 1e25)])
def test_printed_numbers_are_the_same_model(tmp_path, plain, offset, unit):
    model = summing(read(tmp_path, plain.assign(a=plain["a"] * unit + offset)))
    latex = re.sub(r"\((\S+) \\times 10\^\{(-?\d+)\}\)", r"\1e\2", model.export("latex"))
    for text in (latex, model.export("dot")):
        mean, scale = map(float, re.search(r" - (\S+)\) / (\S+?)\)", text).groups())
        assert abs(mean - model.parts[0].mean) < 1e-7 * scale
        assert scale == pytest.approx(model.parts[0].scale, rel=1e-7, abs=0)


def fitted(X, y):
    return CGPClassifier(nodes=60, iterations=1500, random_state=0).fit(X, y)


SIZES = np.random.default_rng(0).integers(0, 100, 90)
DAYS = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(SIZES, "D"))
KINDS = {
    "arrow text": pd.Series(np.where(SIZES > 49, "a", None)).convert_dtypes(
        dtype_backend="pyarrow"
    ),
    "bins": pd.Series(pd.cut(SIZES, [-1, 20, 49, 100])),
    "dates": DAYS.astype("datetime64[s]"),
    "zoned dates": DAYS.dt.tz_localize("Europe/Berlin"),
    "durations": (DAYS - DAYS.min()).astype("timedelta64[s]"),
    "percentages": pd.Series(SIZES).map("{}%".format),
    "nullable": pd.Series(SIZES, dtype="Int64").mask(SIZES == 50),
    "truths": pd.Series(SIZES > 49, dtype="boolean").mask(SIZES < 9),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_estimator_takes_every_kind_of_column(kind):
    X, y = pd.DataFrame({"other": SIZES % 7 / 2, "it": KINDS[kind]}), SIZES > 49
    estimator = fitted(X, y)
    predicted, python = estimator.predict(X), exported(estimator)["predict"]
    assert (predicted == y).mean() > 0.9
    finer = X.assign(it=X["it"].dt.as_unit("ns")) if X["it"].dtype.kind in "mM" else X
    for other in (estimator.predict, estimator.model_.predict, python):
        assert other(X).tolist() == other(finer).tolist() == predicted.tolist()


@pytest.mark.parametrize("labels", [[1, 5, 10], [0, 1], [True, False], [1.0, 2.0], ["1", "b", "c"]])
@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, np.ndarray.tolist])
def test_the_estimators_export_keeps_labels_and_takes_its_table(labels, form):
    X = form(np.column_stack([SIZES % 7, SIZES / 3]))
    estimator = fitted(X, np.array(labels)[SIZES * len(labels) // 100])
    expected = [(type(one), one) for one in estimator.predict(X).tolist()]
    assert len(set(expected)) > 1
    saved = Model.model_validate_json(estimator.export())
    for other in (exported(estimator)["predict"], saved.predict):
        assert [(type(one), one) for one in other(X).tolist()] == expected


def test_the_estimator_warns_of_row_numbers(plain):
    X = plain[["a", "b"]].rename_axis("Unnamed: 0").reset_index().assign(n=plain.index + 1)
    with pytest.warns(UserWarning, match="'Unnamed: 0', an unnamed index|'n' only counts") as said:
        estimator = fitted(X, plain.index >= 100)
    assert len(said) == 2
    assert "Unnamed: 0" not in estimator.model_.sources


def test_rounding_error_is_not_spread(tmp_path, plain):
    dataset = read(tmp_path, plain.assign(a=[0.3, 0.1 + 0.2] * 100))
    assert summing(dataset).parts[0].scale == 1
    estimator = fitted(np.array([[0.3], [0.1 + 0.2]] * 5), [0, 1] * 5)
    assert [part.scale for part in estimator.model_.parts] == [1]
