"""`study`."""

from argparse import Namespace

import yaml

from ..store.record import Record
from ..store.stored_study import in_short, stored_study


def study(arguments: Namespace) -> None:
    with Record(arguments.folder) as record:
        document = in_short(stored_study(record.catalogue))
    print(yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=100), end="")
