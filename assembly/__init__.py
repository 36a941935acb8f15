"""Reads gin files and the names of players, and builds plain objects from them."""
