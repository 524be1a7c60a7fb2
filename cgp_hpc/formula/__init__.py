"""Formulas: a linear model, grown by the terms that CGP finds it to lack."""
