"""Witches: four players try not to take the wrong cards in fifteen tricks."""
