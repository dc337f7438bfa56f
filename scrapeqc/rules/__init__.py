"""Rules: what a robot's data must be, and the tests that they give."""
