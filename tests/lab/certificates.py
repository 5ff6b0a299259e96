"""A throwaway certificate authority."""

import ssl
import subprocess
from pathlib import Path
from typing import NamedTuple

from . import programs

KEY_OPTIONS = {
    "ec": ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"],
    "rsa": ["-newkey", "rsa:2048"],
}


class Pair(NamedTuple):
    certificate: Path
    key: Path


class Authority:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.root = self._make("ca", "/CN=midwatch test authority", "ec", [])
        # The .test name lets a test show that tls-server-name or a proxy's resolver was used.
        self.server = self.issue("server", names="IP:127.0.0.1,DNS:localhost,DNS:api.lab.test")
        self.admin = self.issue("sre", group="system:masters")

    def issue(self, name, group=None, names=None, key_type="ec"):
        options = ["-CA", self.root.certificate, "-CAkey", self.root.key]
        options += ["-addext", "basicConstraints=critical,CA:FALSE"]
        if names:
            options += ["-addext", f"subjectAltName={names}"]
        subject = f"/O={group}/CN={name}" if group else f"/CN={name}"
        return self._make(f"{name}-{key_type}", subject, key_type, options)

    def client_context(self, identity=None):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.root.certificate)
        if identity:
            context.load_cert_chain(*identity)
        return context

    def server_context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self.server)
        context.load_verify_locations(self.root.certificate)
        context.verify_mode = ssl.CERT_OPTIONAL
        return context

    def _make(self, stem, subject, key_type, options):
        pair = Pair(self.folder / f"{stem}.crt", self.folder / f"{stem}.key")
        command = [programs.find("openssl"), "req", "-x509", "-nodes", "-days", "7"]
        command += ["-subj", subject, "-out", pair.certificate, "-keyout", pair.key]
        subprocess.run(
            [*command, *KEY_OPTIONS[key_type], *options], check=True, capture_output=True
        )
        return pair
