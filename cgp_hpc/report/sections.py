"""What the report holds, in order. A part with no data is left out."""

from collections.abc import Iterator

import pandas as pd

from ..analysis.findings import Analysis
from ..analysis.summary import CONDITION
from ..study.grid import VARIANTS
from . import drawing, figures, pictures, tree_figures
from .parts import Figures, Table


def _main_tables(analysis: Analysis) -> Iterator[Table]:
    for kind, rows in analysis.tables.groupby("kind", sort=False):
        what = {VARIANTS: "The variants", "none": "The baseline"}.get(
            str(kind), f"Added attributes of kind {kind}"
        )
        caption = f"{what}: means over the final runs."
        if rows["weight"].notna().any():
            caption += " Weight is the posterior mean Plackett-Luce weight,"
            caption += " and p top the chance that it is the largest."
        yield Table(str(kind), caption, rows.drop(columns="kind"), is_open=True)


def _effect_tables(analysis: Analysis) -> Iterator[Table]:
    for measure, rows in analysis.effects.groupby("measure", sort=False):
        caption = (
            f"Differences from the reference in {str(measure).replace('_', ' ')}, with 95 % "
            "intervals. The verdict is "
            "about this data set; the new data columns are the Bayesian correlated t-test."
        )
        columns = rows.drop(columns=["kind", "group", "place", "label", "measure"])
        columns.insert(0, "compared", rows["kind"])
        yield Table(f"effects_{measure}", caption, columns)


def _ordered(analysis: Analysis, table: pd.DataFrame) -> pd.DataFrame:
    return analysis.layout[CONDITION].drop_duplicates().merge(table) if len(table) else table


def sections(analysis: Analysis) -> dict[str, list[Table | Figures]]:
    margin = analysis.options.margin
    return {
        "Tree GP": [
            Table(
                "poster",
                "Means over runs. Held out is the program chosen from the training rows alone. "
                "Highest is the best on any front, picked by the held-out rows, so it is "
                "optimistic. First is the earliest to reach the study's target hits. The last "
                "column is the rank correlation of size with training minus held-out score.",
                analysis.poster,
                is_open=True,
            ),
            Figures(
                "fronts",
                "The Pareto front of each condition's first run, over the generations.",
                tree_figures.front_movement,
            ),
            Figures(
                "score_by_size",
                "Programs on each run's overall front (dots: held out), with mean scores by size.",
                tree_figures.score_by_size,
            ),
            *pictures.parts(analysis),
        ],
        "Effect sizes": [
            Figures(
                "effects",
                "Each condition's test score minus its reference's. Thick lines are 95 % "
                "intervals for this data set, and thin lines for new data. Within the band, "
                f"±{margin:g}, scores are practically equal.",
                figures.effect_sizes,
            ),
            *_effect_tables(analysis),
        ],
        "Results and rankings": [
            *_main_tables(analysis),
            Table(
                "sensitivity",
                "The rankings under Dirichlet priors of concentration 0.25 and 4 in place of 1, "
                "with the sampler's effective sample size and split R-hat.",
                analysis.sensitivity,
            ),
        ],
        "Convergence": [
            Figures(
                "convergence",
                "Mean training score. Each band holds the middle 80 % of a condition's runs.",
                figures.convergence,
            ),
            Table(
                "shapes",
                "The gain in mean training score in each third of the iterations, and the shape "
                "that follows.",
                _ordered(analysis, analysis.shapes),
            ),
            Table(
                "solving",
                "Iterations to solution. Unsolved runs are censored at the budget: the median is "
                "unknown unless half were solved, and the restricted mean is a lower bound.",
                _ordered(analysis, analysis.solving),
            ),
        ],
        "Tuning": [
            Figures(
                "tuning",
                "Mean test score of the tuning runs. A large dot marks the selection, which goes "
                "by rank and not by mean.",
                figures.tuning,
            ),
            Table(
                "selection",
                "What was selected, its weight with a 90 % interval, and how many candidates "
                "share a 90 % chance of being the best.",
                analysis.selection,
            ),
        ],
        "Attribute use": [
            Figures(
                "connected",
                "The share of attributes that lie on a path to an output.",
                figures.connected,
            ),
            Figures(
                "influence",
                "The mean drop in test score when one attribute is shuffled. An unconnected one "
                "counts as 0.",
                figures.influence,
            ),
            Table(
                "attributes",
                "Added and original attributes: the share connected, the share whose influence "
                "is 0.001 or more, and the mean influence.",
                _ordered(analysis, analysis.attributes),
            ),
        ],
        "An evolved program": [
            Figures(
                "program",
                "Chosen for being legible, and not for its score. Blue boxes are attributes and "
                "orange ones are added. A solid arrow is a first argument, and a dashed one a "
                "second.",
                drawing.program,
            ),
        ],
    }
