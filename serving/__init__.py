"""The saved-model format, and answering requests with a bot."""
