"""`robosim compile`: fill the cache of kernels."""

from typing import Annotated

import typer

from robosim_cli.terminal import UsageProblem


def command(
    batches: Annotated[bool, typer.Option(help="Also compile for batches, rollouts and vector environments.")] = True,
) -> None:
    """Compile every kernel now, on all cores, so that no later run waits.

    They are kept in ROBOSIM_CACHE, or else in the user's cache folder, and fit only this kind of processor.

    \b
    Examples:
      robosim compile
      robosim compile --no-batches
    """
    from robosim.kernels.ahead_of_time import compile_everything
    from robosim.kernels.backend.cache import KERNELS

    if not KERNELS.is_writable():
        raise UsageProblem("there is nowhere to keep the kernels; set ROBOSIM_CACHE to a writable folder")
    print(f"{compile_everything(batches)} kernels are ready in {KERNELS.folder}")
