import httpx
import pytest
from starlette.datastructures import Headers

from lettertag import LettertagError
from lettertag.integrations.server.visitors import Visitors


def admits(listening="127.0.0.1", hosts=(), origins=(), **headers):
    sent = Headers({name.replace("_", "-"): value for name, value in headers.items()})
    return Visitors.of(listening, listening, hosts, origins).refusal(sent) is None


@pytest.mark.parametrize("listening", ["127.0.0.1", "127.0.0.2", "::1", "::ffff:127.0.0.1"])
def test_loopback_answers_only_to_its_own_names(listening):
    own = "localhost LOCALHOST:80 localhost. app.localhost 127.0.0.1:9 127.8.0.1 [::1] [::1]:8000"
    assert [host for host in own.split() if not admits(listening, host=host)] == []
    others = (
        "a.example a.example:8000 localhost.a.example 127.0.0.1.a.example notlocalhost 0.0.0.0 "
        "192.0.2.1 [::] localhost@a.example a.example@localhost localhost:a a.example/.localhost"
    )
    assert [host for host in ["", *others.split()] if admits(listening, host=host)] == []
    assert admits(listening)  # A health check in HTTP/1.0.


def test_loopback_answers_only_its_own_page():
    assert admits(host="localhost:8000", origin="http://localhost:8000")
    for origin in ("https://a.example", "http://localhost:3000", "null", "", "http://localhost"):
        assert not admits(host="localhost:8000", origin=origin, sec_fetch_site="same-site")
    rebound = {"host": "a.example", "origin": "http://a.example", "sec_fetch_site": "same-origin"}
    assert not admits(**rebound)


def test_a_proxy_that_keeps_or_rewrites_the_host():
    page = {"origin": "https://ner.example:8443"}
    assert admits(host="127.0.0.1:8000", sec_fetch_site="same-origin", **page)
    for host in ("ner.example:8443", "ner.example", "127.0.0.1:8000"):
        assert admits(hosts=["NER.example"], host=host, **page)
    assert not admits(hosts=["ner.example"], host="other.example")
    assert admits(hosts=["*"], host="other.example")
    assert not admits(hosts=["*"], host="localhost", **page)


def test_other_addresses_are_open_until_something_is_named():
    assert admits("0.0.0.0", host="a.example", origin="https://b.example")
    named = {"listening": "0.0.0.0", "hosts": ["ner.example"]}
    assert admits(**named, host="ner.example") and admits(**named, host="192.0.2.1:8000")
    assert not admits(**named, host="a.example")
    assert not admits("::", origins=["https://b.example"], host="a", origin="https://c.example")


def test_origins_are_read_as_a_browser_spells_them():
    assert admits(origins=["HTTPS://App.example:443/"], origin="https://app.example")
    assert not admits(origins=["https://app.example"], origin="http://app.example")
    assert admits(origins=["*"], origin="null")


@pytest.mark.parametrize(
    "allowed",
    [
        {"hosts": ["https://a.example"]},
        {"hosts": ["*.example"]},
        {"hosts": ["a.example,b.example"]},
        {"origins": ["a.example"]},
        {"origins": ["https://a.example/page"]},
    ],
)
def test_an_option_that_could_never_match_is_refused(allowed):
    with pytest.raises(LettertagError, match="--allow-"):
        admits(**allowed)


def test_over_http(serving):
    site = "https://app.example"
    options = "-m", "en-pos", "--allow-host", "host.docker.internal", "--allow-origin", site
    with serving(*options, LETTERTAG_TOKEN="sesame") as (address, process):
        client = httpx.Client(base_url=address, timeout=60)
        assert client.get("/health", headers={"Host": "host.docker.internal:80"}).status_code == 200
        for path in ("/", "/health", "/models"):
            refusal = client.get(path, headers={"Host": "a.example"})
            assert (refusal.status_code, "--allow-host" in refusal.text) == (403, True)
        refusal = client.post("/tag", headers={"Origin": "https://a.example"}, auth=("", "sesame"))
        assert (refusal.status_code, "--allow-origin" in refusal.text) == (403, True)

        client.headers["Origin"] = site
        asked = {
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "authorization,content-type",
        }
        answers = [
            client.options("/tag", headers=asked),
            client.post("/tag", json={"text": "Hi"}),
            client.post("/tag", json={"text": "Hi"}, auth=("", "sesame")),
        ]
        assert [answer.status_code for answer in answers] == [200, 401, 200]
        assert {answer.headers["Access-Control-Allow-Origin"] for answer in answers} == {site}
        assert "authorization" in answers[0].headers["Access-Control-Allow-Headers"]
        process.terminate()
        assert process.stdout.read().count("--allow-host") == 1
