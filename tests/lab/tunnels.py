"""HTTP CONNECT and SOCKS5 proxies. Whatever host is asked for, they dial only 127.0.0.1."""

import socket
import threading

from . import wire
from .servers import Server, cut


def _pump(source, sink):
    try:
        while data := source.recv(65536):
            sink.sendall(data)
    except OSError:
        pass
    cut(source)
    cut(sink)


class _Tunnel:
    """`target` is the one port that it leads to, so it cannot reach a server outside the lab."""

    def __init__(self, target, unix_path=None):
        self.asked = []
        self._target = target
        self._server = Server(self._handle, unix_path=unix_path)

    @property
    def url(self):
        return f"{self.scheme}://127.0.0.1:{self._server.port}"

    def close(self):
        self._server.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _relay(self, client, accepted, refused):
        try:
            upstream = socket.create_connection(("127.0.0.1", self._target))
        except OSError:
            client.sendall(refused)
            return
        with upstream:
            upstream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client.sendall(accepted)
            replies = threading.Thread(target=_pump, args=(upstream, client), daemon=True)
            replies.start()
            _pump(client, upstream)
            replies.join()


class ConnectProxy(_Tunnel):
    scheme = "http"

    def _handle(self, client):
        with client.makefile("rb", buffering=0) as stream:
            request = wire.read_request(stream)
        if request and request.method == "CONNECT":
            host, _, port = request.target.rpartition(":")
            self.asked.append((host, int(port)))
            self._relay(client, wire.head(200, []), wire.whole_reply(502, b""))


class SocksProxy(_Tunnel):
    scheme = "socks5"
    NO_AUTHENTICATION = b"\x05\x00"
    ACCEPTED = b"\x05\x00\x00\x01" + bytes(6)
    REFUSED = b"\x05\x05\x00\x01" + bytes(6)
    ADDRESS_TYPES = {1: (socket.AF_INET, 4), 4: (socket.AF_INET6, 16)}

    def _handle(self, client):
        def take(count):
            data = client.recv(count, socket.MSG_WAITALL)
            if len(data) < count:
                raise ConnectionError("the client left during the handshake")
            return data

        _, method_count = take(2)
        take(method_count)
        client.sendall(self.NO_AUTHENTICATION)
        address_type = take(4)[3]
        if address_type in self.ADDRESS_TYPES:
            family, size = self.ADDRESS_TYPES[address_type]
            host = socket.inet_ntop(family, take(size))
        else:
            host = take(take(1)[0]).decode()
        self.asked.append((host, int.from_bytes(take(2), "big")))
        self._relay(client, self.ACCEPTED, self.REFUSED)
