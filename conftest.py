"""Examples in the manual and in docstrings write their files to a temporary folder."""

import pytest


@pytest.fixture(autouse=True)
def _scratch_folder(request, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
