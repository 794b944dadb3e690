"""Tokens, Host and Origin, body limits and the content policy."""

import stat
from urllib.parse import urlsplit

import pytest

import aura
from aura.app.tokens import Tokens

EVENT = {"type": "device", "ts": "2026-05-07T09:00", "event": "lock"}
ROUTES = [
    ("GET", "/"),
    ("GET", "/static/app.js"),
    ("GET", "/nowhere"),
    ("GET", "/api/budget"),
    ("GET", "/api/cards/stream"),
    ("GET", "/api/traces"),
    ("POST", "/api/offer"),
    ("POST", "/api/cards/x/tap"),
]


def test_it_listens_on_loopback_unless_told_otherwise(shared):
    assert urlsplit(shared.url).hostname == "127.0.0.1"


@pytest.mark.parametrize(("method", "path"), [*ROUTES, ("POST", "/api/events")])
def test_nothing_is_served_without_the_token(shared, method, path):
    for token in (None, "wrong", shared.token[:-1], shared.token + "0"):
        with shared.connect(token) as client:
            answer = client.request(method, path)
        assert (answer.status_code, answer.headers["www-authenticate"]) == (401, "Bearer")


def test_a_token_that_is_not_ascii_is_only_wrong(shared):
    assert shared.client.get("/api/budget", headers={b"Authorization": "Bearer é".encode()}).status_code == 401


def test_the_link_sets_a_cookie_and_leaves_the_address_bar(shared):
    with shared.connect() as browser:
        assert browser.get("/?token=wrong").status_code == 401
        assert browser.get(f"/?token={shared.sender_token}").status_code == 401
        answer = browser.get(shared.link)
        root = answer.headers["location"]
        assert (answer.status_code, "?" in root, shared.token in root) == (303, False, False)
        assert {"HttpOnly", "SameSite=lax", f"Path={root}"} <= set(answer.headers["set-cookie"].split("; "))
        assert browser.get(f"{root}api/budget").status_code == 200
        assert browser.get(f"{shared.url}//aura.test/?token={shared.token}").headers["location"] == f"{root}aura.test/"


def test_neither_the_cookie_nor_the_pages_path_opens_anything_alone(shared):
    with shared.connect() as browser:
        root = browser.get(shared.link).headers["location"]
        ((name, cookie),) = browser.cookies.items()
    with shared.connect() as other:
        tries = [
            other.get(root),
            other.get("/", headers={"Cookie": f"{name}={cookie}"}),
            other.get("/api/budget", headers={"Cookie": f"{name}={shared.token}"}),
            other.get("/api/budget", headers={"Authorization": f"Bearer {cookie}"}),
            other.get(f"/?token={cookie}"),
        ]
    assert {answer.status_code for answer in tries} == {401}
    assert not any(root in f"{answer.headers}{answer.text}" for answer in tries)


def test_signing_in_removes_a_cookie_that_is_for_the_whole_host(shared):
    with shared.connect() as browser:
        browser.cookies.set(f"aura-{urlsplit(shared.url).port}", shared.token, domain="127.0.0.1")
        browser.get(shared.link)
        assert shared.token not in [cookie.value for cookie in browser.cookies.jar]


def test_the_browsers_own_link_works_once():
    tokens = Tokens("owner", "sender", "once")
    assert tokens.role_of("once") is None
    assert [tokens.opens_page(token) for token in ("once", "once", "owner", "owner")] == [True, False, True, True]


def test_a_senders_token_can_only_post_events(shared):
    with shared.connect(shared.sender_token) as phone:
        assert phone.post("/api/events", json=EVENT).status_code == 200
        assert {phone.request(*route).status_code for route in [*ROUTES, ("GET", "/api/events")]} == {403}


def test_only_the_senders_token_outlasts_a_restart_and_a_wipe_takes_it(serve, home):
    first = serve()
    assert first.stop() == 0
    second = serve(env={"AURA_TOKEN": "a-token-of-my-own-choosing"})
    assert (second.sender_token, second.token) == (first.sender_token, "a-token-of-my-own-choosing")
    assert stat.S_IMODE((home / "sender-token").stat().st_mode) == 0o600
    second.stop()
    aura.wipe(home)
    assert not home.exists()


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("[::1]:1", 200),
        ("aura.test", 200),
        ("other.test", 403),
        ("localhost.other.test", 403),
        ("192.0.2.1", 403),
        ("[", 403),
    ],
)
def test_the_host_header_must_be_one_of_its_names(shared, host, status):
    assert shared.client.get("/api/budget", headers={"Host": host}).status_code == status


def test_another_sites_request_is_refused_even_with_the_cookie(shared):
    with shared.connect() as browser:
        root = browser.get(shared.link).headers["location"]

        def status(headers):
            return browser.post(f"{root}api/events", json=EVENT, headers=headers).status_code

        assert status({"Origin": shared.url, "Sec-Fetch-Site": "same-origin"}) == 200
        assert {status({"Origin": origin}) for origin in ("http://other.test", "http://127.0.0.1:1", "null")} == {403}
        assert status({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"}) == 403
        for place, expected in (("image", 403), ("iframe", 403), ("document", 200)):
            headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": place}
            assert browser.get(f"{root}api/budget", headers=headers).status_code == expected


@pytest.mark.parametrize(("path", "mebibytes"), [("/api/offer", 1), ("/api/events", 16)])
def test_a_body_is_limited_with_or_without_a_length(shared, path, mebibytes):
    body = b" " * mebibytes * 2**20
    assert "empty" in shared.client.post(path, content=body).json()["error"]
    for content in (body + b" ", iter([body, b" "])):
        answer = shared.client.post(path, content=content)
        assert (answer.status_code, f"{mebibytes} MiB" in answer.json()["error"]) == (413, True)


def test_every_answer_has_the_content_policy(shared):
    with shared.connect() as stranger:
        answers = [shared.client.get("/"), shared.client.get("/api/budget"), stranger.get("/")]
    for answer in answers:
        policy = answer.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert answer.headers["x-content-type-options"] == "nosniff"
