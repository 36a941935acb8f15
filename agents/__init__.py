"""The learning algorithms and their maths."""
