from curvecheck.cli.main import main


def test_demo_prints_findings_and_saves_a_figure_and_a_report(tmp_path, capsys):
    assert main(["demo", "--out", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert printed.count(" holds: ") == 4
    assert "15 of 200 rows flagged" in printed
    assert (tmp_path / "curvecheck-demo.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "curvecheck-demo.html").read_text("utf-8").count("data:image/png") == 5
