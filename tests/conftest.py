import pytest
from helpers import cli, write_study

from cgp_hpc import registry
from cgp_hpc.learners import cgp, tree
from cgp_hpc.plugins import loading


@pytest.fixture(scope="session", autouse=True)
def _engine():
    cgp.load()
    tree.load()


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    """The small study, run undisturbed on one core. Tests must not change it."""
    folder = tmp_path_factory.mktemp("reference")
    cli(write_study(folder), "--out", folder / "out", "--workers", 1)
    return folder / "out"


@pytest.fixture
def no_plugins_left(monkeypatch):
    monkeypatch.setattr(loading, "_plugins", {})
    for one in (one for one in vars(registry).values() if isinstance(one, registry.Registry)):
        for key, value in {
            "_things": dict(one),
            "sources": {},
            "settings": {},
            "builds": {},
        }.items():
            monkeypatch.setattr(one, key, value)
