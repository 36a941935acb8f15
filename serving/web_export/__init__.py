"""A bot as a JavaScript package that needs no other."""
