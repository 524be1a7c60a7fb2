"""Work out a printed formula as a reader would, from its text alone."""

import re

import numpy as np

FUNCTIONS = {"max": np.maximum, "min": np.minimum, "tanh": np.tanh, "log": np.log, "sqrt": np.sqrt}


def terms_of(text):
    """By title: the constant, and then each term."""
    blocks = (block.split("\n    ") for block in text.split("\n\n")[:-1] or [text.strip()])
    return {head.rpartition(" = ")[0]: [head.rpartition(" = ")[2], *rest] for head, *rest in blocks}


def outputs_of(text, table):
    """By title."""
    columns = {name: np.asarray(table[name]) for name in table}
    for name, fill in re.findall(r"^Where '(.*)' is missing, it is ([-\d.e]+)\.$", text, re.M):
        columns[name] = np.nan_to_num(columns[name], nan=float(fill))
    for low, name, high in re.findall(r"^    (\S+) <= `?(.*?)`? <= (\S+)$", text, re.M):
        columns[name] = columns[name].clip(float(low), float(high))
    known = columns | FUNCTIONS | {"columns": columns}
    return {
        title: eval(re.sub("`(.*?)`", lambda name: f"columns[{name[1]!r}]", " ".join(terms)), known)
        for title, terms in terms_of(text).items()
    }
