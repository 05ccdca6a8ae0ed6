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
def test_a_process_that_is_killed_leaves_the_old_file(tmp_path):
    (tmp_path / "old").write_text("before")
    script = """if True:
        import signal
        from robosim.files import replacing
        with replacing("old") as stream:
            stream.write(b"half")
            stream.flush()
            signal.raise_signal(signal.SIGTERM)"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -signal.SIGTERM
    assert (tmp_path / "old").read_text() == "before"


@posix
def test_a_private_file_is_private_while_it_is_written_too(tmp_path):
    (tmp_path / "file").touch(0o600)
    with replacing(tmp_path / "file") as stream:
        assert os.stat(stream.fileno()).st_mode & 0o777 == 0o600


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("before")
    monkeypatch.setattr(os, "access", lambda *_: False)  # To root nothing is read-only.
    with pytest.raises(OSError, match="read-only"), replacing(tmp_path / "file"):
        pass
    assert (tmp_path / "file").read_text() == "before"


@pytest.mark.parametrize("new", [b"few", b"many more bytes"])
def test_an_edit_reaches_every_hard_link(tmp_path, new):
    (tmp_path / "one").write_text("before")
    os.link(tmp_path / "one", tmp_path / "other")
    with replacing(tmp_path / "one", keeps_identity=True) as stream:
        stream.write(new)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"one": new, "other": new}


@posix
@pytest.mark.parametrize("may_give_away", [True, False])
def test_an_edit_keeps_the_owner(tmp_path, monkeypatch, may_give_away):
    (path := tmp_path / "file").write_text("before")
    owner = (4321, 4321) if os.getuid() == 0 else (os.getuid(), max(os.getgroups(), default=os.getgid()))
    os.chown(path, *owner)
    if not may_give_away:
        monkeypatch.delattr(os, "chown")
    with replacing(path, keeps_identity=True) as stream:
        stream.write(b"after")
    assert (path.stat().st_uid, path.stat().st_gid, path.read_text()) == (*owner, "after")
