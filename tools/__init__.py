"""Scripts that rebuild the models, run the benchmarks and repeat the papers' experiments."""
