"""Gymnasium tasks as Envs."""
