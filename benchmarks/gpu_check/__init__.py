"""The sections of `benchmarks/gpu.py`. Each yields the lines of a Markdown report."""
