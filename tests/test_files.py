"""Outputs appear whole or not at all, however the writing ends."""

import errno
import os
import signal
import subprocess
import sys

import pytest

from robosim.files import replacing

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")


def test_an_error_on_writing_names_the_file(tmp_path):
    with pytest.raises(OSError, match="No space") as caught, replacing(tmp_path / "run.csv"):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert caught.value.filename == str(tmp_path / "run.csv") and not any(tmp_path.iterdir())


@posix
def test_only_a_regular_file_is_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match=r"Not a regular file.*pipe"), replacing(tmp_path / "pipe"):
        pass
    assert (tmp_path / "pipe").is_fifo()


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_the_old_file_and_no_draft(name, tmp_path):
    (tmp_path / "old").write_text("before")
    script = f"""if True:
        import signal
        from robosim.files import replacing
        signal.signal(signal.{name}, signal.SIG_DFL)
        with replacing("old") as outer, replacing("new") as inner:
            outer.write(b"half")
            signal.raise_signal(signal.{name})"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -getattr(signal, name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "before"}


@pytest.mark.parametrize("handler", [signal.SIG_DFL, signal.SIG_IGN, signal.default_int_handler])
def test_the_programs_own_handler_stays(handler, tmp_path):
    before = signal.signal(signal.SIGTERM, handler)
    with replacing(tmp_path / "file"):
        during = signal.getsignal(signal.SIGTERM)
    assert signal.signal(signal.SIGTERM, before) is handler and (during is handler) == (handler is not signal.SIG_DFL)
