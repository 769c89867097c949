"""Repeats the experiments of both papers on public data. docs/experiments.md shows the results."""
