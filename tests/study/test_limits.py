import pytest

from cgp_hpc.errors import InputError
from cgp_hpc.study.loader import load_study


def chain(first, link, length):
    """Each line names the one above it."""
    lines = (f"a{n + 1}: &a{n + 1} " + link.replace("*", f"*a{n}") for n in range(length))
    return f"a0: &a0 {first}\n" + "\n".join(lines)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (chain("[1]", "[*, *, *, *, *, *, *, *, *]", 12), "line 8: its aliases expand past"),
        (chain("{k: 1}", "{<<: [*, *, *, *, *, *, *, *, *]}", 12), "its aliases expand past"),
        (chain("x" * 10_000, "[*, *, *, *, *, *, *, *, *]", 3), "its aliases expand past"),
        (chain("[1]", "[*]", 2000), "nested over 30 deep"),
        ("seed: " + "[" * 5000 + "]" * 5000, "line 2: it is nested over 30 deep"),
        ("seed: &a [*a]", "line 2: an alias stands inside what it names"),
        ("# long\n" * 200_000, "at most 1,000,000 bytes"),
    ],
    ids=["lists", "merges", "texts", "deep aliases", "brackets", "circle", "size"],
)
def test_a_study_past_the_limits_is_refused(tmp_path, text, message):
    (tmp_path / "s.yaml").write_text(f"datasets: [cancer]\n{text}\n")
    with pytest.raises(InputError, match=f"s.yaml.*{message}"):
        load_study(str(tmp_path / "s.yaml"))


def test_the_limits_hold_on_the_command_line():
    with pytest.raises(InputError, match=r"--set seed.*nested"):
        load_study("smoke", ["seed=" + "[" * 5000])


def test_ordinary_aliases_work(tmp_path):
    text = "datasets: [cancer]\nvariants:\n  a: &a {nodes: 7}\n  b: {<<: *a, reorder: true}\n"
    (tmp_path / "s.yaml").write_text(text)
    [settings] = load_study(str(tmp_path / "s.yaml")).study.candidates("cancer")["b"]
    assert (settings.nodes, settings.reorder) == (7, True)
