"""`export` and `predict`."""

import sys
from argparse import Namespace

from ..errors import InputError
from ..models.model import Model
from ..registry import DECODERS


def _note(message: object) -> None:
    print(f"note: {message}", file=sys.stderr)


def _stored(arguments: Namespace) -> Model:
    from ..analysis.finals import Finals
    from ..analysis.summary import best_run
    from ..store.evolved import stored_model
    from ..store.record import Record

    if arguments.run_id is None:
        raise InputError(f"{arguments.folder}: say which run, by its id, best, or best:DATASET")
    with Record(arguments.folder) as record:
        if arguments.run_id.partition(":")[0] == "best":
            index, reason = best_run(Finals(record), arguments.run_id.partition(":")[2])
            _note(reason)
        else:
            [index] = record.find([arguments.run_id])
        model = stored_model(record, index)
        if synthetic := [one.name for one in model.inputs if one.synthetic]:
            _note(f"these inputs are synthetic, and not in your table: {', '.join(synthetic)}")
    return model


def export(arguments: Namespace) -> None:
    is_model = arguments.folder.suffix.lower() == ".json" and not arguments.folder.is_dir()
    model = Model.load(arguments.folder) if is_model else _stored(arguments)
    if arguments.format in ("sympy", "latex", "dot") and (
        model.rounding.differing or model.rounding.out_of_range
    ):
        _note(" ".join(model.rounding.caveats()))
    elif model.rounding.undefined:
        _note(model.rounding.on_undefined)
    sys.stdout.buffer.write(model.export(arguments.format).encode())


def predict(arguments: Namespace) -> None:
    import pandas as pd

    from ..data.reading.cells import TableFormat, distinct
    from ..data.reading.header import ColumnFinder
    from ..models.new_rows import cells_of, run_on

    model = Model.load(arguments.model)
    options = TableFormat(*(getattr(arguments, key) for key in TableFormat._fields))
    cells = cells_of(model, arguments.table, options)
    try:
        carried = list(map(ColumnFinder(cells.names).find, arguments.id))
    except ValueError as error:
        raise InputError(f"{arguments.table}: --id: {error}") from None
    outputs, notes = run_on(model, cells, options, in_full=True)
    for note in notes:
        _note(note)
    columns = []
    for index in carried:
        codes, texts = distinct(cells.columns[index])
        columns.append(pd.Series(pd.array(texts, object)[codes], name=cells.name(index)))
    names = model.output_names or [model.target]
    columns.append(pd.DataFrame(model.labels(outputs), columns=names))
    if DECODERS[model.rule].rank:
        columns.append(pd.Series(outputs[0], name="rank_score"))
    if arguments.probabilities:
        titles = [f"probability of {label}" for label in model.classes]
        columns.append(pd.DataFrame(model.chances(outputs), columns=titles))
    pd.concat(columns, axis=1).to_csv(sys.stdout.buffer, index=False)
