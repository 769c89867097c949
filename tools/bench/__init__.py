"""Speed and memory benchmarks. Run each on an otherwise idle machine."""
