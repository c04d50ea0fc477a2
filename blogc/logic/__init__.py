"""The resolver of logic programs, which runs a goal in one world or grounds it for all."""
