"""The socket that the portal listens on, and the URL that reaches it."""

import errno
import ipaddress
import socket
from itertools import chain

import psutil
from django.core.management.base import CommandError, CommandParser


def add_address_arguments(parser: CommandParser) -> None:
    parser.add_argument(
        "--host", default="127.0.0.1", help="address to listen on (default: this machine only)"
    )
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes a free one")


def listen(host: str, port: int) -> socket.socket:
    """Open the port before anything slow, and hold it across restarts of the web server."""
    if not 0 <= port <= 65535:
        raise CommandError(f"--port must be between 0 and 65535, not {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CommandError(
                f"Port {port} is already in use on {host}. Stop what uses it, or choose another"
                " with --port (PORT= for make)."
            ) from error
        raise CommandError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error


def listens_everywhere(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_unspecified


def url_of(listener: socket.socket, host: str) -> str:
    # 0.0.0.0 is no address that a link can lead to.
    name = "localhost" if listens_everywhere(listener) else host
    return f"http://{_as_in_url(name)}:{listener.getsockname()[1]}"


def names_of(listener: socket.socket, host: str) -> list[str]:
    """The Host headers that reach the listener. "*" would let anyone forge a reset link's host."""
    names = [host]
    if listens_everywhere(listener):
        own = chain.from_iterable(psutil.net_if_addrs().values())
        names += [socket.gethostname(), *(a.address for a in own if a.family == listener.family)]
    return [_as_in_url(name) for name in names if name]


def _as_in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
