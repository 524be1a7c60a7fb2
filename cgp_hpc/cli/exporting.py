"""`export` and `predict`."""

import sys
import warnings
from argparse import Namespace

import numpy as np

from ..models.model import Model
from ..registry import DECODERS

LEAST_AGREEMENT = 0.999


def _note(message: object) -> None:
    print(f"note: {message}", file=sys.stderr)


def export(arguments: Namespace) -> None:
    from ..analysis.summary import best_run, final_runs
    from ..models.export import python_agreement
    from ..store.evolved import stored_model, stored_test_rows
    from ..store.ledger import Ledger
    from ..store.record import Record

    with Record(arguments.folder) as record:
        if arguments.run_id.partition(":")[0] == "best":
            runs = final_runs(record, Ledger(record))
            index, reason = best_run(runs, arguments.run_id.partition(":")[2])
            _note(reason)
        else:
            [index] = record.find([arguments.run_id])
        model = stored_model(record, index)
        if synthetic := [one.name for one in model.inputs if one.synthetic]:
            _note(f"these inputs are synthetic, and not in your table: {', '.join(synthetic)}")
        if arguments.format == "python":
            agreement = python_agreement(model, stored_test_rows(record, index))
            if agreement < LEAST_AGREEMENT:
                _note(
                    f"this model is sensitive to rounding: the Python agrees with it on only "
                    f"{agreement:.2%} of its test rows. The JSON model with `predict` is exact."
                )
    sys.stdout.buffer.write(model.export(arguments.format).encode())


def predict(arguments: Namespace) -> None:
    import pandas as pd

    from ..data.reading.cells import TableFormat
    from ..models.new_rows import read_rows

    model = Model.load(arguments.model)
    options = TableFormat(*(getattr(arguments, key) for key in TableFormat._fields[:-1]))
    with warnings.catch_warnings(record=True) as caught:
        values, n_rows = read_rows(model, arguments.table, options)
    for warning in caught:
        _note(warning.message)
    if absent := [one.name for one in model.inputs if one.synthetic and one.name not in values]:
        _note(f"the table lacks the synthetic {', '.join(absent)}; using their expected values")
    outputs = model.compute(values, n_rows)
    predictions = pd.DataFrame(
        {model.target: np.array(model.classes, object)[model.decide(outputs)]}
    )
    if DECODERS[model.rule].rank:
        predictions.insert(1, "rank_score", outputs[0], allow_duplicates=True)
    predictions.to_csv(sys.stdout.buffer, index=False)
