"""Take terms out of a formula: those that do not earn their price, or the weakest."""

import math

import numpy as np

from .expression import Sum, absorbed, count_terms
from .kinship import inflation
from .prices import Bill, Prices, regret
from .tuning import Fitted, Scale, bowl_of, changed, groups, moved, tuned, tuned_throughout

# A weight shrinks by TEMPER times its term's price over its gain, down to this share.
TEMPER, LEAST_KEPT = 1.2, 0.2
LEAST_FREEDOM = 0.3  # or inputs that nearly repeat each other would all stay


class _Surgery:
    """Predicts what each removal costs once the other weights have made up for it."""

    def __init__(self, fit: Fitted, group: list[int], scale: Scale) -> None:
        self._fit, self._unit = fit, scale.unit
        self.loose: dict[int, tuple[int, ...]] = dict.fromkeys(group, ())
        bowl = bowl_of(fit, self.loose, scale)
        self._weights, self._inverse, self._precision = bowl.numbers, bowl.inverse(), bowl.precision
        places = [(one, at) for one in group for at in range(-1, len(fit.terms[one]))]
        self.terms = {term: index for index, term in enumerate(places) if term[1] >= 0}

    def variances(self) -> np.ndarray:
        return self._inverse.diagonal()[list(self.terms.values())]

    def costs(self) -> np.ndarray:
        weights = self._weights[list(self.terms.values())]
        return weights * weights / self.variances() / self._unit

    def freedom(self) -> np.ndarray:
        """The share of each weight's variance that comes from the rows, and not from the prior."""
        rows = self._inverse[list(self.terms.values())]
        return 1 - (rows * rows * self._precision).sum(axis=1) / self.variances()

    def remove(self, term: tuple[int, int]) -> None:
        column = self._inverse[index := self.terms.pop(term)]
        self._weights = self._weights - column * (self._weights[index] / column[index])
        self._inverse = self._inverse - np.outer(column, column / column[index])

    def result(self) -> Fitted:
        sums = {}
        for output, (constant, terms) in moved(self._fit, self.loose, self._weights).items():
            kept = (term for place, term in enumerate(terms) if (output, place) in self.terms)
            sums[output] = Sum(constant, tuple(kept))
        return changed(self._fit, sums)


def _without_idlers(
    fit: Fitted, group: list[int], prices: Prices, scale: Scale, most: int
) -> tuple[Fitted, list[float]]:
    """Also return what each removal saved."""
    surgery, bill = _Surgery(fit, group, scale), Bill(fit, prices)
    saved: list[float] = []
    while len(saved) < most and (terms := list(surgery.terms)):
        # An input that the prior holds in check can fit less noise, so it has less to earn.
        is_linear = [fit.terms[output][place].is_linear for output, place in terms]
        shares = np.where(is_linear, surgery.freedom().clip(LEAST_FREEDOM), 1)
        worth = surgery.costs() - (savings := shares * bill.savings(terms))
        if not worth.min() < 0:
            break
        surgery.remove(terms[worth.argmin()])
        bill.strike(terms[worth.argmin()])
        saved.append(savings[worth.argmin()])
    return (tuned(surgery.result(), surgery.loose, scale, 4) if saved else fit), saved


def pruned(fit: Fitted, prices: Prices, scale: Scale) -> Fitted:
    """The costs are only predicted, so several go at once, and fewer if that proves a mistake."""
    for group in list(groups(fit)):
        most = max(4, sum(len(fit.terms[output]) for output in group) // 3)
        while most:
            smaller, saved = _without_idlers(fit, group, prices, scale, most)
            if smaller.cost(scale) - fit.cost(scale) < math.fsum(saved) * scale.unit:
                fit, most = smaller, most * (len(saved) == most)
            else:
                most = len(saved) // 2
    return fit


def compacted(fit: Fitted, prices: Prices, scale: Scale) -> Fitted:
    """Let products take in the terms that they can, unless that makes their numbers large."""
    for output, one in enumerate(fit.formula):
        for shorter in (changed(fit, {output: each}) for each in absorbed(one)):
            if regret(shorter, prices, scale) < regret(fit, prices, scale):
                return compacted(shorter, prices, scale)
    return fit


def tempered(fit: Fitted, prices: Prices, scale: Scale) -> Fitted:
    """A term that barely earned its price was partly lucky, so a firmer prior shrinks it."""
    if fit.rows.has_classes:  # there the usual prior is firm enough
        return fit
    for group in list(groups(fit)):
        surgery, terms = _Surgery(fit, group, scale), [list(own) for own in fit.terms]
        factors = [inflation(fit, terms[one][at].traced.values) for one, at in surgery.terms]
        luck = TEMPER * np.divide(
            Bill(fit, prices).savings(list(surgery.terms)), surgery.costs() / factors + 1e-9
        )
        added = (1 / np.maximum(1 - luck, LEAST_KEPT) - 1) / surgery.variances() / scale.tension
        for (output, place), more in zip(surgery.terms, added.tolist(), strict=True):
            if not (term := terms[output][place]).is_linear:
                terms[output][place] = term._replace(precision=term.precision + more)
        fit = tuned(changed(fit._replace(terms=tuple(terms)), {}), surgery.loose, scale, 3, 0.01)
    return fit


def shortened(fit: Fitted, scale: Scale) -> Fitted:
    """With a term fewer in each of the longest outputs."""
    longest = count_terms(fit.formula)
    for group in list(groups(fit)):
        surgery = _Surgery(fit, group, scale)
        for output in (one for one in group if len(fit.terms[one]) == longest):
            costs = zip(surgery.costs().tolist(), surgery.terms, strict=True)
            surgery.remove(min(one for one in costs if one[1][0] == output)[1])
        fit = surgery.result()
    return tuned_throughout(fit, scale, 3, enough=max(0.5, 2e-3 * fit.loss / scale.unit))
