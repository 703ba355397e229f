import pytest

from stk_train.hub.repository import _may_write


def scoped(kind, name, permission):
    scope = {"entity": {"type": kind, "name": name}, "permissions": [permission]}
    return {"role": "fineGrained", "fineGrained": {"scoped": [scope]}}


@pytest.mark.parametrize(
    ("token", "repo", "allowed"),
    [
        ({"role": "write"}, "Ada/encoder", True),
        ({"role": "write"}, "lab/encoder", True),
        ({"role": "write"}, "library/encoder", False),
        ({"role": "read"}, "ada/encoder", False),
        (scoped("org", "lab", "repo.write"), "lab/encoder", True),
        (scoped("org", "lab", "repo.content.read"), "lab/encoder", False),
        (scoped("user", "ada", "repo.write"), "lab/encoder", False),
        (scoped("model", "other/encoder", "repo.write"), "other/encoder", True),
    ],
)
def test_who_may_make_a_repository(token, repo, allowed):
    organisations = [{"name": "lab", "roleInOrg": "contributor"}, {"name": "library", "roleInOrg": "read"}]
    account = {"name": "ada", "orgs": organisations, "auth": {"accessToken": token}}
    assert _may_write(account, repo, exists=False) is allowed
