"""Just enough HTTP/1.1 to serve requests while controlling every byte of the reply."""

import http.client
import json
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

LAST_CHUNK = b"0\r\n\r\n"


@dataclass
class Request:
    method: str
    target: str
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def is_watch(self):
        return self.query.get("watch") in ("1", "true")

    @property
    def is_write(self):
        """True for a request that would change something, so not for a dry run."""
        return self.method not in ("GET", "HEAD") and not (
            "dryRun" in self.query or b'"dryRun"' in self.body
        )

    def json(self):
        return json.loads(self.body)


def read_request(stream):
    """Return the next request, or None when the client has closed the connection."""
    words = stream.readline().decode("latin-1").split()
    if len(words) != 3:
        return None
    headers = http.client.parse_headers(stream)
    return Request(words[0], words[1], headers, stream.read(int(headers["Content-Length"] or 0)))


def head(status, headers):
    lines = [f"HTTP/1.1 {status} {http.client.responses.get(status, 'Status')}"]
    lines += [f"{name}: {value}" for name, value in headers]
    return "\r\n".join([*lines, "", ""]).encode("latin-1")


def whole_reply(status, body, headers=()):
    return head(status, [*headers, ("Content-Length", len(body))]) + body


def chunk(data):
    # An empty chunk would end the reply.
    return b"%x\r\n%s\r\n" % (len(data), data) if data else b""
