"""Starts the command line."""

import atexit
import gc
import sys

# Imports make many lasting objects and no garbage. Searching them again and again is a fifth of a short command.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def start() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    from robosim_cli.app import main

    try:
        main()
    except Exception as error:  # Python would exit with 1, which here means that the file has errors.
        if sys.flags.dev_mode:
            raise
        from robosim_cli.terminal import UNUSABLE, complain

        complain(f"robosim failed, which is a bug: {type(error).__name__}: {error} (PYTHONDEVMODE=1 shows where)")
        sys.exit(UNUSABLE)


if __name__ == "__main__":
    start()
