"""Front ends: from source text to the typed IR."""

from blogc.frontend.blog.checker import Checked, read

__all__ = ["Checked", "read"]
