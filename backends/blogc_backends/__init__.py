"""The targets: from a plan to Python source."""
