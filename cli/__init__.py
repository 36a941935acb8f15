"""One absl binary for each command."""
