import json

import golden
import pytest

KNOWN = json.loads((golden.RELEASED / "golden.json").read_text())


@pytest.mark.parametrize("name", golden.STUDIES)
def test_a_learners_version_always_gives_the_same_results(tmp_path, name):
    """If this fails, a seed gives other results: raise the learner's version, and run golden.py."""
    assert golden.run(name, tmp_path) == KNOWN[name][golden.version(name)]
