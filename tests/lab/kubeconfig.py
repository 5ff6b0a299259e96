"""The lab's users, and kubeconfigs that name them."""

import base64
import secrets

import yaml

# Every cluster takes the same tokens, as the clusters behind one Rancher do.
ADMINISTRATORS = ["lab", "admin"]
SPARE_USERS = ["alice", "bob", "carol", "dave"]
TOKENS = {user: secrets.token_hex(16) for user in ADMINISTRATORS + SPARE_USERS}


def token_file():
    groups = {user: "system:masters" if user in ADMINISTRATORS else "spare" for user in TOKENS}
    return "".join(f"{token},{user},{user},{groups[user]}\n" for user, token in TOKENS.items())


def inline(path):
    return base64.b64encode(path.read_bytes()).decode()


class Context:
    """One context. Edit `cluster` and `user`, which hold kubeconfig fields, to make variants."""

    def __init__(self, url, authority, user="sre", namespace=None):
        self.namespace = namespace
        self.cluster = {
            "server": url,
            "certificate-authority-data": inline(authority.root.certificate),
        }
        if user == "sre":
            self.user = {
                "client-certificate-data": inline(authority.admin.certificate),
                "client-key-data": inline(authority.admin.key),
            }
        else:
            self.user = {"token": TOKENS[user]}


def document(contexts):
    """`contexts` maps names to a Context, a cluster or a proxy. The first is the current one."""
    config = {"apiVersion": "v1", "kind": "Config", "clusters": [], "users": [], "contexts": []}
    config["current-context"] = next(iter(contexts))
    for name, given in contexts.items():
        context = given if isinstance(given, Context) else given.context()
        link = {"cluster": name, "user": name}
        if context.namespace:
            link["namespace"] = context.namespace
        config["clusters"].append({"name": name, "cluster": dict(context.cluster)})
        config["users"].append({"name": name, "user": dict(context.user)})
        config["contexts"].append({"name": name, "context": link})
    return config


def write(path, contexts):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.write_text(yaml.safe_dump(document(contexts)))
    return path
