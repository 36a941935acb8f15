"""The records, specs, protocols and errors that all other folders share."""
