"""A compiler and runtime for first-order probabilistic models."""
