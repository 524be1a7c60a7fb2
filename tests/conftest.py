import pytest
from helpers import cli, write_study

from cgp_hpc.learners import cgp, tree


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
