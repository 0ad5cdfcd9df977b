import shlex
import sys

import pytest

from od_tui.core.errors import extra_command

PYTHON = "/my tools/bin/python"


@pytest.mark.parametrize(
    ("installer", "words"),
    [
        ("pip", [PYTHON, "-m", "pip", "install", "od-tui[api]"]),
        ("uv", ["uv", "pip", "install", "od-tui[api]", "--python", PYTHON]),
    ],
)
def test_an_extra_is_added_by_whatever_installed_od_tui(tmp_path, monkeypatch, installer, words):
    record = tmp_path / "od_tui-1.0.dist-info"
    record.mkdir()
    (record / "INSTALLER").write_text(f"{installer}\n")
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        patch.setattr(sys, "executable", PYTHON)
        assert shlex.split(extra_command("api")) == words
