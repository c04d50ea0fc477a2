"""Programs in the array form, which work on a batch of worlds at a time."""
