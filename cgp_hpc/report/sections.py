"""What the report holds, in order. A part with no data is left out."""

from ..analysis.findings import Analysis
from . import comparisons, drawing, figures, pictures, ranks, results, tree_figures
from .parts import Figures, Table
from .wording import pooling


def sections(analysis: Analysis) -> dict[str, list[Table | Figures]]:
    if analysis.runs.empty:
        return {}
    intervals = "Lines are 95 % intervals."
    if analysis.tested_datasets:
        intervals = (
            "Thin lines are 95 % intervals for new data, and thick ones for these very rows, where "
            "black claims only a direction."
        )
    return {
        "Tree GP": [
            *results.poster(analysis),
            Figures(
                "fronts",
                "The Pareto front of each condition's first run, over the generations.",
                tree_figures.front_movement,
            ),
            Figures(
                "score_by_size",
                "Programs on each run's overall front (dots: held out), and typical scores.",
                tree_figures.score_by_size,
            ),
            *pictures.parts(analysis),
        ],
        "Effect sizes": [
            Figures(
                "effects",
                f"Each condition's test score minus its reference's. {intervals} Each is coloured "
                "by its claim, which allows for the number of comparisons. Within the band, scores "
                "are practically equal.",
                figures.effect_sizes,
            ),
            *comparisons.effect_tables(analysis),
        ],
        "Across data sets": [
            Figures(
                "critical_difference",
                "Mean ranks over the data sets, of which 1 is best. A bar joins those that "
                "Nemenyi's test does not tell apart, at 5 % for each panel. That test goes by "
                "ranks alone, and is not the report's claim, which is in the table below.",
                ranks.critical_differences,
            ),
            *comparisons.across_tables(analysis),
        ],
        "Results and rankings": [
            *results.main_tables(analysis),
            Figures(
                "boxes",
                "The final runs' test scores: the median, the quartiles and the range."
                + pooling(analysis)
                + " R² is cut off at -1."
                * any(not (one.is_bounded or one.is_error) for one in analysis.scales.values()),
                figures.boxes,
            ),
            results.sensitivity(analysis),
        ],
        "Cost": [
            Figures(
                "solved",
                "The share of runs that are solved after so many evaluations.",
                figures.share_solved,
            ),
            results.solving(analysis),
        ],
        "Convergence": [
            Figures(
                "convergence",
                "The mean training score, or the median in regression. Each band holds the middle "
                "80 % of a condition's runs.",
                figures.convergence,
            ),
            Figures(
                "areas",
                "The area under each training curve minus its reference's, with 95 % intervals. "
                "An area is the curve's mean height along the logarithmic axis of evaluations, "
                "up to the shorter of the two budgets.",
                figures.areas,
            ),
        ],
        "Tuning": [
            Figures(
                "tuning",
                (
                    "Each candidate's mean over its tuning runs. A dot's area is their number, so "
                    "small ones were dropped early, and are unsure. "
                    if any(map(analysis.grid.is_raced, analysis.grid.candidates))
                    else "For each value of a setting, the mean over the tuning runs of its best "
                    "candidate. "
                )
                + "A large dot marks the selection, which goes by rank and not by mean.",
                figures.tuning,
            ),
            results.selection(analysis),
        ],
        "Attribute use": [
            Figures(
                "connected",
                "The share of attributes that lie on a path to an output.",
                figures.connected,
            ),
            Figures(
                "influence",
                "The mean loss on the test rows when one attribute is shuffled. An unconnected one "
                "counts as 0.",
                figures.influence,
            ),
            results.attributes(analysis),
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
