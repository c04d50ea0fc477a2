"""Options of `Model.infer` that pin down a program."""


def lazy(target):
    """Native code, or a backend's scalar form."""
    return {"target": target, "form": "auto" if target == "native" else "scalar"}
