from xml.etree import ElementTree

import pytest

import curvecheck as cc


@pytest.fixture(scope="module")
def report(nights, history):
    batch = nights[35].copy()
    batch.loc[batch.index % 10 == 0, "price"] = 0
    batch.loc[batch["size"] == "S", "size"] = "<b>*$x$|\x1b"
    return cc.validate(batch, history)


def test_one_line_for_each_damaged_column(report):
    lines = report.summary().findings
    assert len(lines) == 2
    assert all(line.beneath for line in lines)
    assert set(report.findings["column"][report.findings["cause"]]) == {"price", "size"}
    assert "\x1b" not in str(report)
    assert "35 past batches" in str(report)


def test_the_picture_shows_the_history_and_this_batch(nights, history, figure_text):
    batch = nights[35].assign(weight=nights[35]["weight"] + 600)
    ax = cc.validate(batch, history).plot()
    past, now = (line.get_ydata() for line in ax.lines)
    assert past == pytest.approx([night["weight"].mean() for night in nights[:35]], rel=0.01)
    assert now[0] == pytest.approx(batch["weight"].mean(), rel=0.01)
    assert "Before and after" in figure_text(ax)


def test_html(report, tmp_path):
    report.to_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert (page.count("<img"), page.count("<details>")) == (3, 2)
    assert "<b>" not in page


def test_markdown(report, tmp_path):
    text = report.to_markdown(tmp_path / "report.md")
    assert text == (tmp_path / "report.md").read_text()
    assert text.startswith("### FAILED: ")
    assert r"\<b\>\*\$x\$\|" in text
    assert "\n  - " in text


def test_junit(report, tmp_path):
    report.to_junit(tmp_path / "report.xml")
    suite = ElementTree.parse(tmp_path / "report.xml").find("testsuite")
    failed = {case.get("name") for case in suite.iter("testcase") if len(case)}
    assert failed == {"price", "size"}
    assert (suite.get("tests"), suite.get("failures")) == ("12", "2")
