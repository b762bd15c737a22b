import socket

import pytest

from retina_monai.errors import InputError
from retina_monai.review import serve
from tests.review.clinic import reviewed

FOREIGN = [
    {"Host": "other.example"},
    {"Host": "localhost.other.example:8642"},
    {"Origin": "http://other.example"},
    {"Origin": "http://localhost:9999"},
    {"Origin": "null"},
    {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
    {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
]
NONSENSE = [
    ("burn", {}),
    ("decide", {"decision": "maybe"}),
    ("decide", {"decision": "rejected", "reason": "x" * 501}),
    *(("turn", {"segments": one}) for one in ([], [-1], [[0]], [9999], "0", list(range(14)))),
    *(("fovea", {"to": one}) for one in ({}, [1, 2], {"x": 3, "y": 3}, {"x": float("nan"), "y": 500})),
    ("fovea", {}),
    ("disc", {"to": {"x": 500, "y": 500, "diameter": 5000}}),
]


def test_other_pages_other_files_and_nonsense_are_refused(out):
    with reviewed(out) as page:
        client, version = page.client, page.client.get("/rows/1").json["version"]
        change = {"action": "decide", "decision": "rejected", "version": version}
        for headers in FOREIGN:
            answers = [client.get(path, headers=headers) for path in ("/", "/rows/1/photograph.jpg", "/cells?id=1")]
            answers.append(client.post("/rows/1", json=change, headers=headers))
            assert {answer.status_code for answer in answers} <= {400, 403}, headers
        assert client.post("/rows/1", data=str(change), content_type="text/plain").status_code == 415
        for path in ("/results.csv", "/rows/9/photograph.jpg", "/rows/3/photograph.jpg", "/rows/1/../../run.json"):
            assert client.get(path).status_code == 404
        for action, more in NONSENSE:
            assert page.post(action, **more).status_code == 400, (action, more)
        assert page.post("remove", 3, segments=[0]).status_code == page.post("disc", 3, to=None).status_code == 400
        assert client.get("/rows/1").json["version"] == version

        home = client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
        assert home.status_code == 200 and "Access-Control-Allow-Origin" not in home.headers
        assert b"a.png" not in home.data  # cells come when they are needed


def test_wrong_calls(out, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        for folder, number, words in [(tmp_path, "0", "not a result"), (out, "x", "a number"), (out, port, "taken")]:
            with pytest.raises(InputError, match=words):
                serve(folder, number)
    with reviewed(out), pytest.raises(InputError, match="another run"):
        serve(out, "0")
