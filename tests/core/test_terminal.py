import io
import sys

import curvecheck as cc
from curvecheck.core.terminal import printable


def test_what_an_encoding_lacks_is_spelled_out():
    assert printable("χ² ≤ 3 in Sète, Łódź", "cp1252") == "chi² <= 3 in Sète, \\u0141ód\\u017a"


def test_a_result_prints_to_a_narrow_stream(monkeypatch, notes):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(raw := io.BytesIO(), "cp1252"))
    print(cc.compare(notes.rename(columns={"Top": "\x1b[2JΔ"}), by="Status"), flush=True)
    assert rb"\x1b[2Jdelta" in raw.getvalue()
