"""Compiles declared rules with numba."""
