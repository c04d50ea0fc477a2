"""The backends' own samplers, behind the interface that the runs use."""
