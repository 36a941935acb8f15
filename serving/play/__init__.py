"""A person against a bot, on a page or in the terminal."""
