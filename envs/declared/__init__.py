"""Games whose state is declared. docs/rules.md describes them."""
