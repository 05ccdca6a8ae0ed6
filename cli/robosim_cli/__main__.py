"""Starts the command line."""

import atexit
import gc

# Imports make many lasting objects and no garbage. Searching them again and again is a fifth of a short command.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def start() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    from robosim_cli.app import main

    main()


if __name__ == "__main__":
    start()
