"""Hearts and Azul as plain classes: the oracles and the peers of the declared examples."""
