"""Gives each test run an empty cache of its own.

Since this file is here, pytest also lets tests in any subfolder import `oracle` and `checks`.
"""

import tempfile

import pytest

pytest.register_assert_rewrite("checks")


def pytest_configure(config):
    if hasattr(config, "workerinput"):  # an xdist worker inherits its controller's environment
        return
    folder = tempfile.TemporaryDirectory(prefix="blogc-tests-")
    patch = pytest.MonkeyPatch()
    patch.setenv("BLOGC_CACHE", folder.name)
    patch.setenv("OMP_NUM_THREADS", "1")  # the workers already fill the cores
    patch.setenv("XLA_FLAGS", "--xla_backend_optimization_level=0")  # compiling is most of a run
    config.add_cleanup(folder.cleanup)
    config.add_cleanup(patch.undo)


@pytest.fixture
def sampling(monkeypatch):
    """Makes `auto` choose among the samplers, even for a BLOG model that is small and finite."""
    monkeypatch.setattr("blogc.blog_model.may_be_finite", lambda _: False)
