"""The learner loop, its actor, and the run folder."""
