"""Numbers as a reader sees them. What has units gets significant digits, and not decimals."""

import math

MINUS, UNKNOWN = "\N{MINUS SIGN}", "-"


def _is_plain(value: float) -> bool:
    return not value or 1e-3 <= abs(value) < 1e6


def _decimals(value: float, digits: int) -> int:
    return max(0, digits - 1 - math.floor(math.log10(abs(value)))) if value else 0


def number(value: float, decimals: int | None = 3, signed: bool = False) -> str:
    """With `decimals` None, to three significant digits."""
    if math.isnan(value):
        return UNKNOWN
    if math.isinf(value):
        return "infinite" if value > 0 else f"{MINUS}infinite"
    if not abs(value) < 1e9 or (decimals is None and not _is_plain(value)):
        form = ".2e"
    else:
        form = f",.{_decimals(value, 3) if decimals is None else decimals}f"
    text = format(value, "+z" * signed + "z" * (not signed) + form)
    return MINUS + text[1:] if text[0] == "-" else text


def without_dust(value: float, beside: float) -> float:
    """0 if it is no more than the rounding error of what it stands beside."""
    return 0 if abs(value) < 1e-12 * abs(beside) < math.inf else value


def mean_and_sd(mean: float, sd: float, decimals: int | None = 3) -> str:
    """With `decimals` None, the mean has enough digits to show a change of one sd."""
    sd = without_dust(sd, mean)
    if decimals is None and not _is_plain(mean) and math.isfinite(mean + sd):
        power = math.floor(math.log10(abs(mean)))
        return f"({mean_and_sd(mean / 10.0**power, sd / 10.0**power, None)})e{power:+03d}"
    if decimals is None and math.isfinite(mean + sd):
        decimals = min(max(_decimals(mean, 3), _decimals(sd, 2)), _decimals(mean, 6))
    return number(mean, decimals) + (f" ± {number(sd, decimals)}" if math.isfinite(sd) else "")


def span(low: float, high: float, decimals: int | None = 3) -> str:
    return UNKNOWN if math.isnan(low) else f"{number(low, decimals)} to {number(high, decimals)}"


def share(value: float) -> str:
    """Only none and all are 0 % and 100 %."""
    if math.isnan(value):
        return UNKNOWN
    return f"{number(100 * value, 1 if 0 < abs(value) < 0.01 or 0.99 < value < 1 else 0)} %"


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else number(value)


def count(amount: int, thing: str) -> str:
    return f"{amount:,} {thing}" + ("" if amount == 1 else "s")
