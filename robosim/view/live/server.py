"""The web server behind the page."""

import contextlib
import errno
import io
import socket

import viser

from robosim.diagnostics import RobosimError

_PORTS_TRIED = 100


def start_server(host: str, port: int) -> viser.ViserServer:
    """Serve an empty page on this port, or on the next free one."""
    with contextlib.redirect_stdout(io.StringIO()):  # viser prints a banner whatever it is told.
        server = viser.ViserServer(host, _free_port(host, port), label="robosim", verbose=False)
    server.gui.configure_theme(show_logo=False, show_share_button=False, brand_color=(40, 120, 194))
    server.gui.main_panel.dock_right()
    server.gui.main_panel.set_width(370)
    return server


def stop_server(server: viser.ViserServer) -> None:
    """Close the page's connections and free the port."""
    with contextlib.redirect_stdout(io.StringIO()):
        server.stop()


def url_of(server: viser.ViserServer) -> str:
    """Return the address to open."""
    host = server.get_host()
    return f"http://{f'[{host}]' if ':' in host else host}:{server.get_port()}"


def _free_port(host: str, port: int) -> int:
    """viser waits for ever on an address that it cannot bind, so the address is tried first."""
    reason = "the ports are taken"
    for candidate in range(port, port + _PORTS_TRIED):
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            with socket.create_server((host, candidate), family=family) as probe:
                return int(probe.getsockname()[1])
        except (OSError, OverflowError) as error:
            if getattr(error, "errno", None) != errno.EADDRINUSE:
                reason = str(error)
                break
    raise RobosimError(f"cannot serve on {host}:{port}: {reason}")
