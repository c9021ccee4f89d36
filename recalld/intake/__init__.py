"""Moves events from an agent's store into the history: privacy first, each event once."""
