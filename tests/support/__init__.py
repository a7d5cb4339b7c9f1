"""Real parts, and the two fakes, for the end-to-end tests."""
