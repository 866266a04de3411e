"""The labs of the Molecule scenarios, and their runner."""
