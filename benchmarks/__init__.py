"""Reruns each figure of docs/benchmarks.md: python -m benchmarks.NAME."""
