"""Ground logic programs: their well-founded models, and the ways to run them natively."""
