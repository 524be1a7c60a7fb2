"""A file's text."""

import gzip
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..memory import require_memory


def as_utf8(path: Path, given: str | None = None, usual: str | None = None) -> bytes:
    """`usual` is the encoding to expect if the file is not Unicode."""
    from bs4 import UnicodeDammit

    raw = path.read_bytes()
    if path.suffix.lower() == ".gz":
        require_memory(5 * len(raw := gzip.decompress(raw)), f"reading {path}")
    if given:
        try:
            return raw.decode(given).removeprefix("\ufeff").encode()
        except UnicodeError as error:
            raise InputError(f"{path}: {error}; correct its `encoding`") from None
    text: Any = UnicodeDammit(raw, user_encodings=["utf-8", usual or "cp1252", "latin-1"])
    is_utf8 = text.original_encoding in ("utf-8", None)
    return bytes(text.detector.markup if is_utf8 else text.unicode_markup.encode())
