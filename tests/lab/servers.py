"""A threaded server whose open connections can be cut."""

import contextlib
import select
import socket
import threading


def cut(connection):
    """End the connection with no TLS goodbye, waking any thread that is blocked on it."""
    with contextlib.suppress(OSError):
        socket.socket.shutdown(connection, socket.SHUT_RDWR)


def peer_left(connection):
    """True once a client that has sent its whole request hangs up."""
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(0))


class Server:
    """Calls `handle(connection)` per client, on a loopback port or on a Unix socket."""

    def __init__(self, handle, port=0, tls=None, unix_path=None):
        self._handle = handle
        self._tls = tls
        self._open = set()
        if unix_path:
            self._listener = socket.create_server(str(unix_path), family=socket.AF_UNIX)
        else:
            self._listener = socket.create_server(("127.0.0.1", port), backlog=512)
            self.port = self._listener.getsockname()[1]
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def cut_all(self):
        for connection in self._open.copy():
            cut(connection)

    def close(self):
        cut(self._listener)
        self._acceptor.join()
        self._listener.close()
        self.cut_all()

    def _accept(self):
        while True:
            try:
                connection, _ = self._listener.accept()
            except OSError:
                return
            threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection):
        # Clients that vanish or refuse the certificate are what the tests are about.
        with contextlib.suppress(OSError):
            if connection.family == socket.AF_INET:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._tls:
                connection = self._tls.wrap_socket(connection, server_side=True)
            self._open.add(connection)
            self._handle(connection)
        self._open.discard(connection)
        connection.close()
