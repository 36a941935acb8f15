"""The table loop that makes policies play, and what listens to it."""
