"""Front ends: from source text to the typed IR."""
