import pytest

from od_tui.core.files import replacing, write_atomically


def test_a_name_as_long_as_the_system_allows_can_be_written(tmp_path):
    path = tmp_path / ("图" * 83 + ".html")
    write_atomically(path, "<h1>Map</h1>")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "<h1>Map</h1>")


def test_a_replacement_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "index.html"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
