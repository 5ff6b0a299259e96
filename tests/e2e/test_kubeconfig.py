"""A table of kubeconfigs, given to midwatch and to the real kubectl: they must agree."""

import json
import shutil
import subprocess

import pytest
import yaml

from lab import faults, kubeconfig, programs
from lab.certificates import Authority
from lab.kubeconfig import TOKENS, inline
from lab.tunnels import ConnectProxy, SocksProxy

FAR = "https://api.lab.test:6443"
REFUSED = None


class Setting:
    """Starts as alice's working kubeconfig, in a folder that is not the current one."""

    def __init__(self, server, folder):
        self.server = server
        self.folder = folder
        self.document = kubeconfig.document({"main": server.context("alice")})
        self.cluster = self.document["clusters"][0]["cluster"]
        self.user = self.document["users"][0]["user"]
        self.context = self.document["contexts"][0]["context"]
        self.encode = lambda document: yaml.safe_dump(document).encode()
        self.env = {"KUBECONFIG": str(folder / "config")}
        self.args = []
        self.tunnels = []

    def file(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return str(path)

    def become(self, **fields):
        self.user.clear()
        self.user.update({name.replace("_", "-"): value for name, value in fields.items()})

    def distrust(self, **fields):
        del self.cluster["certificate-authority-data"]
        self.cluster.update({name.replace("_", "-"): value for name, value in fields.items()})

    def tunnel(self, kind):
        """Move the server to a name that only the tunnel can reach."""
        self.tunnels.append(kind(self.server.port))
        self.cluster["server"] = FAR
        return self.tunnels[-1].url

    def other_file(self, name, user, context="main"):
        document = kubeconfig.document({context: self.server.context(user)})
        return self.file(name, yaml.safe_dump(document))

    def merge(self, *paths):
        self.env["KUBECONFIG"] = ":".join(paths)


TABLE = []


def row(identity, says=""):
    """`identity` is who reaches the server. A refusal must mention `says`."""

    def add(prepare):
        TABLE.append(pytest.param(prepare, identity, says, id=prepare.__name__))

    return add


def encoding(name, encode):
    def prepare(s):
        s.encode = encode

    prepare.__name__ = name
    row("alice")(prepare)


encoding("json_text", lambda d: json.dumps(d, indent="\t").encode())
encoding("crlf", lambda d: yaml.safe_dump(d).replace("\n", "\r\n").encode())
encoding("utf8_bom", lambda d: yaml.safe_dump(d).encode("utf-8-sig"))
encoding("utf16", lambda d: yaml.safe_dump(d).replace("\n", "\r\n").encode("utf-16"))
encoding("utf16_json", lambda d: json.dumps(d).encode("utf-16"))


@row("bob")
def anchors_and_merge_keys(s):
    del s.document["users"]
    users = f"""users:
- {{name: base, user: &base {{token: "{TOKENS["bob"]}"}}}}
- {{name: main, user: {{<<: *base}}}}
"""
    s.encode = lambda document: (yaml.safe_dump(document) + users).encode()


@row("alice")
def no_kind_and_null_sections(s):
    del s.document["kind"], s.document["apiVersion"]
    s.document["preferences"] = None
    s.cluster["insecure-skip-tls-verify"] = None
    s.user["exec"] = None
    s.user["auth-provider"] = None


@row("bob")
def the_first_file_wins(s):
    s.merge("/nonexistent", "", s.other_file("first", "bob"), s.env["KUBECONFIG"])


@row("bob")
def the_first_current_context_wins(s):
    s.merge(s.file("empty", ""), s.other_file("first", "bob", "other"), s.env["KUBECONFIG"])


@row("carol")
def paths_are_relative_to_the_file_that_names_them(s):
    del s.document["users"]
    s.file("users/token", TOKENS["carol"] + "\n")
    users = "users: [{name: main, user: {tokenFile: token}}]"
    s.merge(s.env["KUBECONFIG"], s.file("users/config", users))


@row("bob")
def the_flag_beats_the_variable(s):
    s.args = ["--kubeconfig", s.other_file("named", "bob")]


@row("bob")
def a_named_context(s):
    s.merge(s.env["KUBECONFIG"], s.other_file("second", "bob", "arn:aws:eks:r:1:cluster/x"))
    s.args = ["--context", "arn:aws:eks:r:1:cluster/x"]


@row("rita")
def rsa_certificate_files(s):
    pair = s.server.authority.issue("rita", key_type="rsa")
    s.file("pki/user.crt", pair.certificate.read_bytes())
    s.file("pki/user.key", pair.key.read_bytes())
    s.file("pki/ca.crt", s.server.authority.root.certificate.read_bytes())
    s.become(client_certificate="pki/user.crt", client_key="./pki/../pki/user.key")
    s.distrust(certificate_authority="pki/ca.crt")


@row("sre")
def inline_ec_key_in_the_traditional_form(s):
    pair = s.server.authority.admin
    key = s.folder / "key"
    command = [programs.find("openssl"), "ec", "-in", pair.key, "-out", key]
    subprocess.run(command, check=True, capture_output=True)
    s.become(client_certificate_data=inline(pair.certificate), client_key_data=inline(key))


@row("sre")
def certificate_and_key_in_one_file(s):
    both = s.file("both.pem", b"".join(path.read_bytes() for path in s.server.authority.admin))
    s.become(client_certificate=both, client_key=both)


@row("bob")
def a_token_file_beats_a_token(s):
    s.user["tokenFile"] = s.file("token", TOKENS["bob"])


@row("alice")
def tls_server_name(s):
    s.cluster["tls-server-name"] = "api.lab.test"


@row("alice")
def insecure(s):
    s.distrust(insecure_skip_tls_verify=True)


@row("alice")
def an_authority_from_the_environment(s):
    s.distrust()
    s.env["SSL_CERT_FILE"] = str(s.server.authority.root.certificate)


@row("alice")
def a_trailing_slash(s):
    s.cluster["server"] += "/"


@row("alice")
def socks5(s):
    s.cluster["proxy-url"] = s.tunnel(SocksProxy)


@row("alice")
def proxy_url_beats_no_proxy(s):
    s.cluster["proxy-url"] = s.tunnel(ConnectProxy)
    s.env["NO_PROXY"] = "*"


@row("alice")
def https_proxy_variable(s):
    s.env["https_proxy"] = s.tunnel(ConnectProxy).removeprefix("http://")
    s.env["NO_PROXY"] = "b.test,10.0.0.0/8,api.lab.test:1"


@row("alice")
def loopback_is_never_proxied(s):
    # The lab's kubelet speaks no CONNECT, so going through it would fail.
    s.env["HTTPS_PROXY"] = s.env["ALL_PROXY"] = f"http://127.0.0.1:{s.server.kubelet.port}"


@row("sre as bob")
def impersonation_flags(s):
    s.become(**s.server.context().user)
    s.args = ["--as", "bob", "--as-group", "system:masters", "--as-group", "x"]


@row("admin as carol")
def impersonation_in_the_file(s):
    s.user.update({"token": TOKENS["admin"], "as": "carol", "as-user-extra": {"a/b": ["c"]}})


@row(REFUSED, "add --as")
def a_group_without_a_user(s):
    s.args = ["--as-group", "x"]


@row(REFUSED, "certificate")
def a_wrong_server_name(s):
    s.cluster["tls-server-name"] = "wrong.lab.test"


@row(REFUSED, "certificate")
def the_files_authority_is_the_only_one(s):
    s.cluster["certificate-authority-data"] = inline(Authority(s.folder / "other").root.certificate)
    s.env["SSL_CERT_FILE"] = str(s.server.authority.root.certificate)


@row(REFUSED, "certificate")
def no_authority(s):
    s.distrust()


@row(REFUSED, "insecure-skip-tls-verify")
def insecure_with_an_authority(s):
    s.cluster["insecure-skip-tls-verify"] = True


@row(REFUSED, "insecure-skip-tls-verify")
def a_quoted_boolean(s):
    s.distrust(insecure_skip_tls_verify="true")


@row(REFUSED, "both given")
def an_authority_given_twice(s):
    s.cluster["certificate-authority"] = str(s.server.authority.root.certificate)


@row(REFUSED, "base64")
def broken_base64(s):
    s.cluster["certificate-authority-data"] = "not base64!"


@row(REFUSED, "client-key")
def a_certificate_without_its_key(s):
    s.become(client_certificate_data=inline(s.server.authority.admin.certificate))


@row(REFUSED, "key")
def a_key_of_another_certificate(s):
    authority = s.server.authority
    s.become(
        client_certificate_data=inline(authority.admin.certificate),
        client_key_data=inline(authority.server.key),
    )


@row(REFUSED, "gone")
def a_missing_token_file(s):
    s.become(tokenFile="gone")


@row(REFUSED, "401")
def a_wrong_token(s):
    s.become(token="expired")


@row(REFUSED, "two users")
def a_name_used_twice(s):
    s.document["users"] *= 2


@row(REFUSED, "nowhere")
def an_undefined_cluster(s):
    s.context["cluster"] = "nowhere"


@row(REFUSED, "nobody")
def an_undefined_user(s):
    s.context["user"] = "nobody"


@row(REFUSED, "no token")
def a_user_without_a_credential(s):
    s.become()


@row(REFUSED, "proxy-url")
def an_unknown_proxy_scheme(s):
    s.cluster["proxy-url"] = "ftp://127.0.0.1:1"


@row(REFUSED, "broken")
def one_broken_file_in_the_list(s):
    s.merge(s.env["KUBECONFIG"], s.file("broken", "a: [\n"))


def identities(server, mark):
    """Who was let in since the mark."""
    return {
        entry.user + (f" as {entry.acting_as}" if entry.acting_as else "")
        for entry in server.audit.requests(mark)
        if entry.user and entry.status
    }


@pytest.fixture(scope="module")
def server(_prod):
    """No row changes the cluster, so it is emptied only once."""
    _prod.reset()
    return _prod


@pytest.mark.parametrize(("prepare", "identity", "says"), TABLE)
def test_kubectl_agrees(server, midwatch, tmp_path, prepare, identity, says):
    setting = Setting(server, tmp_path)
    prepare(setting)
    written = setting.encode(setting.document)
    setting.file("config", written)
    expected = {identity} - {REFUSED}

    mark = server.audit.mark()
    kubectl = subprocess.run(
        [programs.find("kubectl"), "get", "--raw", "/version", *setting.args],
        env={**midwatch.env, **setting.env},
        cwd=midwatch.home,
        input="",
        capture_output=True,
        text=True,
    )
    assert (kubectl.returncode == 0) == bool(identity), kubectl.stderr
    assert identities(server, mark) == expected

    mark = server.audit.mark()
    result = midwatch.run("check", *setting.args, env=setting.env)
    for tunnel in setting.tunnels:
        tunnel.close()
    assert identities(server, mark) == expected, result.stderr
    if identity is REFUSED:
        assert result.returncode in (2, 3)
        assert says in result.stderr
    else:
        assert result.stderr == ""
    assert (tmp_path / "config").read_bytes() == written


def run_with_mount(midwatch, source, target, env):
    """Run `check` in a private mount namespace, in which `source` covers the folder `target`."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("NOT TESTED: this system allows no private mount namespace")
    script = 'mount --bind "$1" "$2" && exec "$3" check'
    command = ["unshare", "-rm", "sh", "-c", script, "sh", source, target, midwatch.binary]
    return subprocess.run(command, env={**midwatch.env, **env}, capture_output=True, text=True)


def test_a_pod_uses_its_own_account(server, midwatch, tmp_path):
    account = tmp_path / "run/secrets/kubernetes.io/serviceaccount"
    account.mkdir(parents=True)
    (account / "token").write_text(TOKENS["admin"])
    (account / "namespace").write_text("default")
    shutil.copy(server.authority.root.certificate, account / "ca.crt")
    env = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(server.port)}
    mark = server.audit.mark()
    result = run_with_mount(midwatch, tmp_path / "run", "/var/run", env)
    assert result.returncode == 0, result.stderr
    assert identities(server, mark) == {"admin"}


def test_the_systems_authorities_count_only_if_the_file_names_none(server, midwatch, tmp_path):
    store = tmp_path / "certs"
    store.mkdir()
    shutil.copy(server.authority.root.certificate, store / "ca-certificates.crt")
    subprocess.run([programs.find("openssl"), "rehash", store], check=True)
    context = server.context()
    del context.cluster["certificate-authority-data"]
    midwatch.connect(prod=context)
    assert run_with_mount(midwatch, store, "/etc/ssl/certs", {}).returncode == 0

    other = Authority(tmp_path / "other")
    context.cluster["certificate-authority-data"] = inline(other.root.certificate)
    midwatch.connect(prod=context)
    result = run_with_mount(midwatch, store, "/etc/ssl/certs", {})
    assert result.returncode == 3
    assert "certificate" in result.stderr


def test_a_path_prefix_is_kept_on_every_request(server, midwatch, proxy):
    front = proxy(server, {"/k8s/clusters/c-1": server})
    midwatch.connect(prod=front.context("admin", prefix="/k8s/clusters/c-1/"))
    assert midwatch.check().status == 0
    assert {request.path[:21] for request in front.requests} == {"/k8s/clusters/c-1/api"}


def test_credentials_follow_no_redirect(server, midwatch, proxy):
    front, elsewhere = proxy(server), proxy(server)
    front.rule = lambda r: faults.Answer(307, headers={"Location": elsewhere.url + r.target})
    midwatch.connect(prod=front.context("admin"))
    report = midwatch.check()
    assert report.status == 3
    assert "redirect" in report.stderr
    assert elsewhere.requests == []


def test_keys_and_tokens_reach_no_file(server, midwatch, tmp_path):
    context = server.context()
    context.user["token"] = TOKENS["admin"]
    config = midwatch.connect(prod=context)
    log = tmp_path / "debug.log"
    assert midwatch.check("--debug-log", log, env={"TMPDIR": tmp_path}).status == 0
    assert "prod GET /api/v1/nodes?limit=1000" in log.read_text()
    assert log.stat().st_mode & 0o077 == 0
    for path in tmp_path.rglob("*"):
        if path.is_file() and path != config:
            for secret in (TOKENS["admin"], "PRIVATE KEY", context.user["client-key-data"]):
                assert secret not in path.read_text(errors="replace")


def test_the_header_says_insecure(server, midwatch):
    context = server.context()
    context.cluster = {"server": server.url, "insecure-skip-tls-verify": True}
    midwatch.connect(prod=context)
    assert "insecure" in midwatch.console().wait_for("live").splitlines()[0]
