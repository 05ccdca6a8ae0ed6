"""Ctrl-C, pressed by a timer."""

import signal
import threading
from contextlib import contextmanager

import pytest


@contextmanager
def ctrl_c_soon(delay=0.1):
    """Expect the block to be ended by the interrupt. A shell may have set the signal to be ignored."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(delay, signal.raise_signal, [signal.SIGINT])
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            yield
    finally:
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGINT, handler)
