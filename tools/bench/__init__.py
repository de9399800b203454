"""Measures Graft beside its peers. Every figure is a ratio or a median from one run; see docs/benchmarks.md."""
