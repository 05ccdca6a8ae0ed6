import sys

import pytest

from robosim_cli.app import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run `robosim` in an empty folder, and return its exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def command(*words):
        monkeypatch.setattr(sys, "argv", ["robosim", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        captured = capsys.readouterr()
        return ended.value.code, captured.out + captured.err

    return command
