import io
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from askless.project import Project
from askless.server.app import create_app
from askless.server.service import Service
from askless.server.tokens import Tokens
from tests.server.samples import URL, alerts, teach, verdict


def ask(client, n=1):
    return client.post("/api/ask", json={"n": n}).raise_for_status().json()["items"]


def tell(client, id, label, **more):
    return client.post("/api/labels", json={"id": id, "label": label, **more}).raise_for_status().json()


def test_the_fixed_shapes(owner, project):
    first, second = ask(owner), ask(owner)
    assert {"id", "fields", "score", "reason"} <= first[0].keys()
    assert isinstance(first[0]["id"], str)
    assert first[0]["reason"]
    assert first[0]["id"] != second[0]["id"]
    assert [item["id"] for item in owner.get("/api/open").json()["items"]] == [first[0]["id"], second[0]["id"]]

    tell(owner, first[0]["id"], "yes")
    with Project(project.path) as another:
        assert another.item(first[0]["id"]).label == "yes"
    assert {"items": 100, "labelled": 1, "positives": 1, "pending": 1}.items() <= owner.get(
        "/api/status"
    ).json().items()


def test_likelihood_and_priority_are_separate_fields(owner, project):
    teach(project)
    items = [item for item in ask(owner, 10) if not item["audit"]]
    assert all(0 <= item["score"] <= 1 for item in items)
    assert any(item["priority"] not in (None, item["score"]) for item in items)
    assert any(item["factors"] for item in items)


def test_an_audit_item_arrives_without_the_models_opinion(owner, project):
    teach(project, 60)
    audits = [item for item in ask(owner, 20) if item["audit"]]
    assert audits
    assert [item["audit"] for item in owner.post("/api/audit", json={"n": 3}).json()["items"]] == [True] * 3
    for item in (*audits, owner.get("/api/item", params={"id": audits[0]["id"]}).json()):
        assert (item["score"], item["priority"], item["rank"], item["factors"]) == (None, None, None, [])


def test_eight_clients_never_share_an_item_and_an_abandoned_one_returns(service, connect, project):
    clients = [connect(service.tokens.invite(f"reviewer-{number}")) for number in range(8)]
    [abandoned] = ask(clients[0])

    def work(client):
        seen = []
        while items := ask(client):
            seen.append(items[0]["id"])
            tell(client, seen[-1], verdict(seen[-1]))
        return seen

    with ThreadPoolExecutor(7) as pool:
        seen = [id for some in pool.map(work, clients[1:]) for id in some]
    assert sorted([*seen, abandoned["id"]]) == [item["id"] for item in alerts(100)]

    with project.store.write() as db:
        db.execute("UPDATE state SET expires = expires - 7 * 86400 WHERE holder IS NOT NULL")
    assert work(clients[1]) == [abandoned["id"]]
    assert clients[1].get("/api/status").json()["finished"]


def test_defer_undo_and_correct(reviewer):
    [item] = ask(reviewer)
    id = item["id"]
    reviewer.post("/api/defer", json={"id": id, "note": "ask the branch"}).raise_for_status()
    assert [(one["id"], one["note"]) for one in reviewer.get("/api/deferred").json()["entries"]] == [
        (id, "ask the branch")
    ]
    assert reviewer.post("/api/undo", json={}).json()["status"] == "pending"
    assert [tell(reviewer, id, label)["outcome"] for label in ("Fraud", True, 0)] == ["saved", "repeated", "corrected"]
    assert reviewer.post("/api/undo", json={"id": id}).json()["label"] == "yes"


def test_a_disagreement_is_shown_and_only_the_owner_settles_it(owner, reviewer):
    tell(owner, "007", "no")
    assert tell(reviewer, "007", "yes") == {
        "id": "007",
        "outcome": "disputed",
        "label": "no",
        "verdicts": {"owner": "no", "reviewer-1": "yes"},
    }
    assert owner.get("/api/history", params={"disputed": True}).json()["total"] == 2
    assert owner.post("/api/settle", json={"id": "007", "label": "yes"}).json()["label"] == "yes"
    assert owner.get("/api/history", params={"disputed": True}).json()["total"] == 0


def test_a_reviewer_sees_only_their_own_work(owner, reviewer):
    tell(owner, "001", "no")
    tell(reviewer, "002", "no")
    history = reviewer.get("/api/history").json()
    assert ([event["id"] for event in history["entries"]], list(history["fields"])) == (["002"], ["002"])
    assert [reviewer.get("/api/item", params={"id": id}).status_code for id in ("001", "002", "003")] == [403, 200, 403]
    assert reviewer.post("/api/undo", json={"id": "001"}).status_code == 404
    assert reviewer.post("/api/ask", json={"n": 101}).status_code == 403


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/api/labels", '{"id": "nope", "label": "yes"}', 404, "'nope'"),
        ("/api/labels", '{"id": "001", "label": "maybe"}', 422, "maybe"),
        ("/api/labels", '{"id": "001"}', 422, "label: Field required"),
        ("/api/labels", '{"id": "001", "label": "no", "notes": "x"}', 422, "notes"),
        ("/api/labels", '{"id": "\\ud800", "label": "no"}', 422, "id"),
        ("/api/labels", '{"id": ', 422, "valid JSON"),
        pytest.param("/api/score", '{"items": [{"a": ' + "[" * 600 + "]" * 600 + "}]}", 422, "items.0.a", id="deep"),
        ("/api/ask", '{"n": 0}', 422, "n: "),
        ("/api/demo", '{"answers": 5}', 404, "askless demo"),
        ("/api/nothing", "{}", 404, "Not Found"),
    ],
)
def test_errors_are_json_with_a_cause(owner, path, body, status, cause):
    reply = owner.post(path, content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code == status
    assert cause in reply.json()["error"]


def test_ranking_pages_and_searches(owner, project):
    teach(project)
    pages = [owner.get("/api/ranking", params={"offset": at, "limit": 60}).json() for at in (0, 60)]
    scores = [item["score"] for page in pages for item in page["entries"]]
    assert (len(scores), scores) == (100, sorted(scores, reverse=True))
    assert owner.get("/api/ranking", params={"search": "OFFSHORE"}).json()["total"] == 20
    assert owner.get("/api/ranking", params={"search": "offshore", "unlabelled": True}).json()["total"] == 14


def test_settings_change_only_what_is_sent(owner):
    owner.patch("/api/settings", json={"roles": {"channel": "ignore"}, "budget": 2}).raise_for_status()
    session = owner.get("/api/session").json()
    assert session["words"] == {"yes": "Fraud", "no": "Legitimate"}
    assert {column["name"]: column["role"] for column in session["columns"]}["channel"] == "ignore"
    assert len(ask(owner, 5)) == 2
    assert "Did you mean" in owner.patch("/api/settings", json={"roles": {"chanel": "text"}}).json()["error"]


def test_items_in_and_scores_and_files_out(owner, project, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    teach(project)
    added = owner.post("/api/items", json={"items": alerts(10, start=95)}).json()
    assert (added["added"], added["known"]) == (5, 5)

    file = pl.DataFrame(alerts(10, start=100)).write_csv(separator=";")
    assert owner.post("/api/upload", params={"name": "../next week.csv"}, content=file).json()["added"] == 5
    broken = owner.post("/api/upload", params={"name": "broken.parquet"}, content=b"not Parquet")
    assert broken.status_code == 422
    assert "broken.parquet" in broken.json()["error"]

    fraud, honest = owner.post("/api/score", json={"items": alerts(2, start=500)}).json()["scores"]
    assert fraud > honest

    exported = pl.read_csv(io.BytesIO(owner.get("/api/export").content), infer_schema=False)
    assert exported["id"].to_list() == [item["id"] for item in alerts(110)]
    assert exported["askless_label"].null_count() == 80
    assert exported["askless_score"].null_count() == 0
    report = owner.get("/api/report")
    assert "<svg" in report.text
    assert report.headers["content-disposition"].startswith("attachment")
    assert not list(scratch.iterdir())


def test_an_upload_says_when_its_code_page_was_guessed(owner):
    def notes(prefix, encoding):
        file = pl.DataFrame(alerts(2)).with_columns(id=pl.Series([f"{prefix} café", f"{prefix} Köln"])).write_csv()
        return owner.post("/api/upload", params={"name": "more.csv"}, content=file.encode(encoding)).json()["notes"]

    assert "read as cp1252" in "".join(notes("a", "cp1252"))
    assert notes("b", "utf-8") == []


def test_uploaded_ids_stay_as_typed(owner):
    ids = ["1.001,5", "2.002,25", "3,75"]
    file = pl.DataFrame(alerts(3)).with_columns(id=pl.Series(ids)).write_csv(separator=";")
    assert owner.post("/api/upload", params={"name": "more.csv"}, content=file).json()["ids"] == ids


def test_a_stream_project_decides_and_queues(tmp_path):
    with Project.create(tmp_path / "feed", alerts(40), id="id", stream=True) as project:
        service = Service(project, Tokens(project, "script"))
        with TestClient(create_app(service, URL), URL, headers={"Authorization": "Bearer script"}) as client:
            arriving = alerts(100, start=40)
            decisions = client.post("/api/stream", json={"items": arriving}).json()["decisions"]
            assert [decision["id"] for decision in decisions] == [item["id"] for item in arriving]
            asked = {decision["id"] for decision in decisions if decision["ask"]}
            assert 0 < len(asked) < 50
            assert {item["id"] for item in ask(client, 100) if int(item["id"]) >= 40} == asked


def test_a_worker_that_dies_is_replaced(owner, service):
    assert owner.post("/api/items", json={"items": alerts(1, start=100)}).json()["added"] == 1
    process, _ = service.clerk._child
    process.kill()
    process.join()
    assert owner.post("/api/items", json={"items": alerts(1, start=101)}).json()["added"] == 1


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters())
VALUES = st.sampled_from(["001", "yes", "find", "ANNOTATION_CREATED"]) | st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
)


@settings(max_examples=300, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_no_request_built_from_the_description_breaks_the_server(owner, data):
    description = owner.app.openapi()
    slow = {"/api/export", "/api/report", "/api/charts", "/api/upload", "/api/items", "/api/score", "/api/stream"}
    slow.add("/api/audit")
    path = data.draw(st.sampled_from(sorted(description["paths"].keys() - slow)))
    [(method, operation)] = description["paths"][path].items()
    names = [parameter["name"] for parameter in operation.get("parameters", [])]
    query = data.draw(st.fixed_dictionaries({}, optional=dict.fromkeys(names, st.integers() | st.text())))
    schemas = description["components"]["schemas"]
    body = json.dumps(operation.get("requestBody"))
    fields = [field for name, schema in schemas.items() if f'/{name}"' in body for field in schema["properties"]]
    sent = json.dumps(data.draw(st.fixed_dictionaries({}, optional=dict.fromkeys(fields, VALUES))))
    reply = owner.request(method, path, params=query, content=sent, headers={"Content-Type": "application/json"})
    assert reply.status_code < 500
    assert reply.is_success or reply.json()["error"]


def test_an_item_with_no_fields_is_refused_and_not_dropped(owner):
    for route in ("/api/items", "/api/score"):
        reply = owner.post(route, json={"items": [{}]})
        assert (reply.status_code, reply.json()["error"][:8]) == (422, "items.0:")
