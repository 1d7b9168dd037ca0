"""Examples in the manual and in docstrings write their files to a temporary folder."""

import pytest


@pytest.fixture(autouse=True)
def _scratch_folder(request, monkeypatch):
    if not request.path.is_relative_to(request.config.rootpath / "tests"):
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
