"""The bundled runtime: sampling engines, the worlds that they run on, and their results."""
