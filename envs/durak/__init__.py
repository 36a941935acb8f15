"""Durak: two to six players attack and defend, and the last with cards is the fool."""
