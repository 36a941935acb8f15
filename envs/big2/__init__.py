"""Big 2: four players race to shed thirteen cards."""
