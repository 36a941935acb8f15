"""Subclassed Keras models: a torso, an optional recurrent core, and heads."""
