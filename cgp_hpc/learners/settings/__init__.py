"""Each learner's settings, limits and costs. They load no engine, so a study is checked quickly."""

from ...registry import LEARNERS
from . import scikit
from .base import Settings, Workload
from .cgp import CgpSettings
from .formula import FormulaSettings
from .tree import TreeSettings

__all__ = ["CgpSettings", "FormulaSettings", "Settings", "TreeSettings", "Workload"]

for kind in (CgpSettings, TreeSettings, FormulaSettings, *scikit.ALL):
    LEARNERS.add(kind.learner, kind)
