"""The lab's server answers only its own page. Each test speaks to a server that it has started."""

import base64
import http.client
import json
import re
import signal
import socket
import subprocess
import sys
import zlib
from importlib import resources
from pathlib import PurePosixPath
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab_helpers import Page

from bellgym.lab import links
from bellgym.lab.assets import page_files
from bellgym.lab.session import MOST_REQUEST_BYTES, VIEWS, Session

pytest_plugins = ["lab_fixtures"]
websockets = pytest.importorskip("websockets")
client = pytest.importorskip("websockets.sync.client")


def get(port, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def connect(server, token=None, host="127.0.0.1", origin="http://{host}:{port}", headers=None):
    """`host` is only named in the request, which always goes to the test's own server."""
    return client.connect(
        f"ws://{host}:{server.port}/socket?token={server.token if token is None else token}",
        sock=socket.create_connection(("127.0.0.1", server.port)),
        origin=origin and origin.format(host=host, port=server.port),
        additional_headers=headers,
    )


def answer(page):
    while "notice" in (message := json.loads(page.recv())):
        pass
    return message


def test_it_listens_on_loopback_only(server):
    assert server._socket.getsockname() == ("127.0.0.1", server.port)


@pytest.mark.parametrize("path", ["/", "/app.js", "/?token=", "/?token=wrong", "/?token=%C3%A9"])
def test_nothing_is_served_without_the_token(server, path):
    assert get(server.port, path).status == 403


def test_the_cookie_opens_the_files_but_not_the_socket(server):
    response = get(server.port, f"/?token={server.token}")
    cookie = response.getheader("set-cookie")
    assert response.status == 200
    assert "HttpOnly" in cookie
    assert server.token not in cookie + response.text
    assert "default-src 'self'" in response.getheader("content-security-policy")
    cookie = cookie.split(";")[0]
    assert get(server.port, "/app.js", Cookie=cookie).status == 200
    with pytest.raises(websockets.InvalidStatus, match="403"):
        connect(server, token=cookie.split("=")[1], headers={"Cookie": cookie})


@pytest.mark.parametrize(
    "headers",
    [{"Host": "other.test"}, {"Host": "127.0.0.1:1"}, {"Origin": "http://other.test"}],
)
def test_another_host_or_origin_is_refused_even_with_the_token(server, headers):
    assert get(server.port, f"/?token={server.token}", **headers).status == 403


@pytest.mark.parametrize(
    "wrong",
    [
        {"token": ""},
        {"host": "other.test"},
        {"origin": None},
        {"origin": "null"},
        {"origin": "http://other.test"},
        {"origin": "http://127.0.0.1:1"},
    ],
)
def test_the_socket_opens_only_for_the_page(server, wrong):
    with pytest.raises(websockets.InvalidStatus, match="403"):
        connect(server, **wrong)


@pytest.mark.parametrize("path", ["/../server.py", "/%2e%2e/server.py", "/..%5cserver.py", "/grid"])
def test_only_the_pages_own_files_are_served(server, path):
    assert get(server.port, f"{path}?token={server.token}").status == 404


def test_nonsense_gets_a_message_and_an_oversized_request_ends_only_its_own_page(server):
    with connect(server) as page, connect(server, host="localhost") as other:
        for nonsense in ["", "[]", b"\xff", '{"view": "os", "action": "open"}', "[" * 100_000]:
            page.send(nonsense)
            assert "went wrong" not in answer(page)["error"]
        with pytest.raises(websockets.ConnectionClosedError):
            page.send(" " * (MOST_REQUEST_BYTES + 1)) or page.recv()
        other.send('{"view": "grid", "action": "open"}')
        assert answer(other)["scene"]["rows"]


@pytest.mark.parametrize("action", ["apply", "python", "__init__", "examples", "no such"])
def test_only_actions_can_be_called(action):
    assert "has no action" in Page("grid").refusal(action)


def test_arguments_are_checked():
    page = Page("grid")
    for arguments in [{}, {"steps": 0}, {"steps": "1"}, {"steps": 1, "more": 1}]:
        assert "Bad arguments" in page.refusal("advance", **arguments)


def test_a_link_can_name_no_file_and_no_code(tmp_path):
    (file := tmp_path / "map.txt").write_text("S.G")
    page = Page("grid")
    for setup in [
        {"layout": str(file)},
        {"drawing": str(file)},
        {"drawing": [str(file)]},
        {"agent": "bellgym.agents:QLearning"},
        {"agent.exploration": "bellgym.agents:Greedy"},
        {"agent.learning_rate": "1 + 1"},
    ]:
        page.refusal("open", code=links.encode(setup))
    page.do("open", code=links.encode({"changes": {"1": str(file)}, "agent.features": "Tiles"}))
    assert page.view.setup == {}


def test_a_damaged_or_swollen_link_is_refused():
    page = Page("grid")
    swollen = base64.urlsafe_b64encode(zlib.compress(b'{"a": "' + b"a" * 2**21 + b'"}')).decode()
    for code in [page.shown["code"][:-12], "é", "AAAA", swollen]:
        assert "damaged" in page.refusal("open", code=code)


_KEYS = "layout drawing rows slip gamma seed agent rival agent.exploration agent.rdr tolerance"
_SCALARS = st.none() | st.booleans() | st.integers(-1, 3) | st.floats() | st.text("S.G", max_size=3)


@given(
    st.sampled_from(["grid", "positioning"]),
    st.dictionaries(st.sampled_from(_KEYS.split()), _SCALARS | st.lists(_SCALARS), max_size=2),
)
def test_any_link_opens_or_is_refused_with_a_reason(view, setup):
    replies = []
    request = {"view": view, "action": "open", "arguments": {"code": links.encode(setup)}}
    Session(replies.append).receive(json.dumps(request))
    assert "went wrong" not in json.loads(replies[-1]).get("error", "")


def test_the_page_is_whole_and_needs_no_internet():
    files = page_files()
    assert {f"{name}/view.js" for name in VIEWS} < set(files)
    for name, text in files.items():
        assert not re.search(r"https?://(?!www\.w3\.org/2000/svg)|innerHTML|\beval\(", text), name
        for imported in re.findall(r'^(?:import .*|\}) from "(.+)";$', text, re.MULTILINE):
            path = resources.files("bellgym.lab") / "page" / PurePosixPath(name).parent / imported
            assert path.is_file(), f"{name} imports {imported}"


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C as a signal")
def test_the_command_prints_its_address_and_stops_on_ctrl_c():
    command = [sys.executable, "-m", "bellgym", "lab", "--no-browser", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as lab:
        address = urlsplit(lab.stdout.readline().split()[-1])
        status = get(address.port, f"/?{address.query}").status
        lab.send_signal(signal.SIGINT)
        assert (status, lab.communicate()[1], lab.returncode) == (200, "", 0)


def test_a_port_that_is_taken_is_named(server):
    with pytest.raises(OSError, match=f"port {server.port}.*--port"):
        type(server)(server.port)
