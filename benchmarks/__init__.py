"""Each script measures beside a baseline in the same run: `python -m benchmarks.passes`."""
