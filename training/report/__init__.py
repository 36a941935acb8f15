"""Plots and tables of finished or running runs. It needs the extra `report`, and no TensorFlow."""
