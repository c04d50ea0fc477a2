"""The targets: each turns the IR into a Python program and supplies a world that runs it."""
