"""The user's cache folder. Everything in it can be rebuilt, so a cache that fails is skipped."""

from __future__ import annotations

import contextlib
import hashlib
import os
from pathlib import Path

import platformdirs


def folder() -> Path | None:
    path = Path(os.environ.get("BLOGC_CACHE") or platformdirs.user_cache_dir("blogc"))
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return None
    return path


def load(name: str) -> bytes | None:
    """What `store` saved under `name`, if it is whole."""
    if (place := folder()) is None:
        return None
    try:
        entry = (place / name).read_bytes()
    except OSError:
        return None
    checksum, content = entry[:32], entry[32:]
    return content if hashlib.sha256(content).digest() == checksum else None


def store(name: str, content: bytes) -> None:
    """Save with a checksum, by which `load` tells a torn or damaged entry."""
    if (place := folder()) is not None:
        with contextlib.suppress(OSError):
            (place / name).write_bytes(hashlib.sha256(content).digest() + content)
