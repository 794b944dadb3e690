"""Where the server listens, and the names that it goes by."""

import errno
import os
import socket
from collections.abc import Iterable
from ipaddress import ip_address

import aura


class Address:
    """Binds at once, so that a busy port is found before the store is touched."""

    def __init__(self, host: str, port: int, names: Iterable[str] = ()) -> None:
        try:
            family, *_, place = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 first
            self.socket = socket.create_server(place, family=family)
        except (socket.gaierror, UnicodeError):
            raise aura.InputError(f"--host {host!r} names no address; give one such as 127.0.0.1") from None
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise aura.InputError(f"port {port} is in use; stop what is using it, or give another --port") from None
            raise aura.InputError(f"cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}") from None
        # Connections inherit it. Without it an answer's body waits some 40 ms behind its headers.
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        bound, port = self.socket.getsockname()[:2]
        address = ip_address(bound)
        self.is_exposed = not address.is_loopback
        machine = socket.gethostname()
        self.names = [host, *names, *((machine, f"{machine}.local") if self.is_exposed else ())]
        if address.is_unspecified:
            bound = "127.0.0.1" if address.version == 4 else "::1"
        self.url = f"http://{bound}:{port}" if address.version == 4 else f"http://[{bound}]:{port}"
