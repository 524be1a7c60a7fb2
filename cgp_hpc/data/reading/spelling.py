"""What one cell means. The Python export carries this code, so it imports nothing of ours."""

import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

BLANK = ("", "?")
LOST_BY_PANDAS = (  # it reads all of these as NaN
    "NA", "N/A", "n/a", "#N/A", "#NA", "#N/A N/A", "<NA>", "NaN", "nan", "-NaN", "-nan", "NULL",
    "null", "None", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN",
)  # fmt: skip
MISSING = {text.lower() for text in (*BLANK, *LOST_BY_PANDAS, ".")}  # among numbers, in any case
_MONEY = r"[A-Z]{0,2}[$£¥\u20a0-\u20bf]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|kr\.?|zł|Kč"
_AMOUNT = re.compile(rf"([+-]?)(?:({_MONEY}) ?)?([+-]?[\d.,].*?)(?: ?(%|{_MONEY}))?")
DIGITS = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
        r"([eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_DATE = re.compile(
    r"(\d{1,4}|[a-z]{3,9})([-/. ]) ?(\d\d?|[a-z]{3,9})[-/., ]+(\d{1,4})"
    r"(?:,? (\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?)?"
)
_MONTHS = "january february march april may june july august september october november december"


def fold(name: str) -> str:
    """Names match whatever their case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def spell(cell: object) -> str:
    """A DataFrame's cell as a file would have it."""
    if isinstance(cell, timedelta):
        return repr(cell / timedelta(days=1))
    if cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "NaT", "<NA>")):
        return ""
    return str(cell).strip()


def amount(text: str, decimal: str) -> tuple[float, str] | None:
    """The value, and its percent sign or currency if it has one."""
    text = " ".join(text.replace("\u2212", "-").replace("\u2019", "'").split())
    if re.fullmatch(r"[+-]?inf(inity)?", text, re.IGNORECASE):
        return float(text), ""
    if is_debt := re.fullmatch(r"\((.*)\)|(.*)-", text):  # as accountants write it
        text = is_debt[1] or is_debt[2] or ""
    if not (match := _AMOUNT.fullmatch(text)) or not DIGITS[decimal].fullmatch(match[3]):
        return None
    unit = match[2] or match[4] or ""
    if (is_debt and text.isdigit()) or (match[1] and match[3][0] in "+-"):
        return None
    value = float(re.sub(rf"[^\d{decimal}eE+-]", "", match[3]).replace(",", "."))
    return (-value if is_debt or match[1] == "-" else value) / (100 if unit == "%" else 1), unit


def _moment(text: str, order: str) -> datetime:
    if re.match(r"\d{4}-\d\d-\d\d($|[T ]\d\d:[^m]*$)", text, re.IGNORECASE):
        return datetime.fromisoformat(text.replace(" UTC", "Z"))
    if not (match := _DATE.fullmatch(text.lower())):
        raise ValueError(text)
    day, mark, month, year, hour, minute, second, noon = match.groups("0")
    if day.isalpha() or (order == "month_first" and month.isdigit() and mark in "/-"):
        day, month = month, day
    if len(match[1]) == 4 and match[1].isdigit():
        year, month, day = match[1], match[3], match[4]
    elif len(year) == 2 and (mark == "/" or month.isalpha() or len(day + month) == 4):
        year = ("19" if int(year) > 68 else "20") + year
    if len(year) != 4 or (mark == " " and (day + month).isdigit()):
        raise ValueError(text)
    if month.isalpha():
        month = str([name.startswith(month) for name in _MONTHS.split()].index(True) + 1)
    hours = int(hour) if noon == "0" else int(hour) % 12 + 12 * (noon == "pm")
    start = datetime(int(year), int(month), int(day), hours, int(minute))
    return start + timedelta(seconds=float(second))


def date(text: str, order: str) -> tuple[float, str] | None:
    """Days since 1970 began, in UTC. `order` is day_first or month_first."""
    try:
        moment = _moment(text, order)
    except ValueError:
        return None
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
    return since / timedelta(days=1), "date"


def quantity(text: str, decimal: str, order: str) -> tuple[float, str] | None:
    """NaN if the value is missing, and None if it is a word."""
    if text.lower() in MISSING:
        return math.nan, ""
    return amount(text, decimal) or date(text, order)


def is_quantity(text: str) -> bool:
    """In any table's way of writing."""
    return bool(quantity(text, ".", "day_first") or quantity(text, ",", "month_first"))


def plainly(text: str) -> str:
    """A category's name. One missing value is enough for pandas to write the code 1 as 1.0."""
    return "" if text in BLANK else re.sub(r"^(-?\d+)[.,]0$", r"\1", text)


def gist(text: str) -> str:
    """What is left of a category once pandas has read it: TRUE is True, and 007 is 7."""
    if text.lower() in ("true", "false"):
        return text.lower()
    if text in BLANK or text in LOST_BY_PANDAS:
        return ""
    is_bare = re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", text)
    return repr(float(text)) if is_bare else text


def category_indices(texts: Sequence[str], known: Sequence[str], version: int) -> list[float]:
    """Places in `known`: one beyond it for a new category, and NaN for no value."""
    exact: dict[str, float] = {text: index for index, text in enumerate(known)}

    def key(text: str) -> str:
        return " ".join(unicodedata.normalize("NFC", gist(text)).split())

    alike = {"": math.nan} | {key(text): exact[text] for text in reversed(known)}
    if version == 1:  # in that model format, no blank is a category, and NA is a word
        exact[""] = math.nan
        del alike[""]
    return [exact.get(plainly(text), alike.get(key(text), len(known))) for text in texts]
