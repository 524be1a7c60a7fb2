import shutil

from helpers import cli


def test_a_report_that_cannot_be_written_says_so_and_can_go_elsewhere(tmp_path, reference):
    out = shutil.copytree(reference, tmp_path / "out")
    (out / "report" / "tables").mkdir(parents=True)
    (out / "report" / "tables" / "all.tex").symlink_to("/dev/full")
    said = cli("report", out, status=1).stderr
    assert f"{out / 'report'}: cannot write there: No space left on device" in said
    assert "Traceback" not in said
    assert not (out / "report" / "index.html").exists()
    cli("report", out, "--out", tmp_path / "elsewhere")
    assert "<html" in (tmp_path / "elsewhere" / "index.html").read_text()
