"""StarCraft II through pysc2, and a small stand-in for it."""
