"""Speed and memory, as ratios to a bare Python start and to the original plugin. Run `python -m benchmarks --help`."""
