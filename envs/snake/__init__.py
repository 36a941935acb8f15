"""Snake: eat fruit, grow, and hit neither a wall nor yourself."""
