"""A file's text."""

import gzip
from pathlib import Path

from ...errors import InputError
from ..memory import require_memory


def as_utf8(path: Path, given: str | None, usual: str | None) -> tuple[bytes, str | None]:
    """The text, and the encoding that it was in. `usual` is tried if it is not Unicode."""
    raw, encoding = path.read_bytes(), None
    if path.suffix.lower() == ".gz":
        raw = gzip.decompress(raw)
        require_memory(5 * len(raw), f"reading {path}")
    if given or not raw.isascii():  # copying a large file would double the time
        from bs4 import UnicodeDammit

        tried = [given] if given else ["utf-8", usual or "cp1252"]
        text = UnicodeDammit(raw, user_encodings=tried)
        encoding = text.original_encoding
        if encoding not in (*tried, text.detector.sniffed_encoding) or (
            text.contains_replacement_characters
        ):
            raise InputError(f"{path}: not text in {' or '.join(tried)}; give its `encoding`")
        raw = (text.unicode_markup or "").encode()
    if b"\0" in raw[:1000]:
        raise InputError(f"{path}: it has NUL bytes; if it is UTF-16 text, give its `encoding`")
    return raw.rstrip(b"\x1a"), encoding
