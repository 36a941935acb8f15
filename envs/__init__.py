"""Rules, encodings, scripted baselines, notation and adapters. Imports no TensorFlow."""
