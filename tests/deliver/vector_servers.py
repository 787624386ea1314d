"""Vector stores on loopback, with one way to read them, and an embedding endpoint."""

import hashlib
import json
import threading
from urllib.parse import urlsplit

import psycopg
from psycopg.rows import dict_row
from websites import Answer, Website


def vector_of(text, dimensions=8):
    return [byte - 127.5 for byte in hashlib.sha256(text.encode()).digest()[:dimensions]]


class Embeddings(Website):
    """An OpenAI-compatible endpoint. The model's name is its number of dimensions."""

    def __init__(self):
        super().__init__({"*": self._answer}, etags=False)
        self.texts, self.is_down = [], False

    def _answer(self, request):
        if self.is_down:
            return 503
        asked = json.loads(request.body)
        self.texts += asked["input"]
        data = [{"embedding": vector_of(text, int(asked["model"].rpartition("-")[2]))} for text in asked["input"]]
        return Answer(json.dumps({"data": data}), type="application/json")


class Qdrant(Website):
    """qdrant-client's local mode behind Qdrant's REST paths. The client's own models check each request.

    As in strict mode, a filter needs an index. `on_write` runs after each change, and its answer replaces the reply.
    """

    KEY = "key-of-the-cluster"

    def __init__(self):
        from qdrant_client import QdrantClient

        super().__init__({"*": self._answer}, etags=False)
        self.client, self._lock, self._indexed = QdrantClient(":memory:"), threading.Lock(), {}
        self.settings = {"url": self.url, "api_key": self.KEY, "collection": "pages"}
        self.on_write = lambda: None

    def records(self):
        with self._lock:
            exists = self.client.collection_exists("pages")
            points = self.client.scroll("pages", limit=10_000, with_vectors=True)[0] if exists else []
        return [point.payload | {"id": point.id, "embedding": point.vector} for point in points]

    def drop(self):
        self.client.delete_collection("pages")

    def _answer(self, request):
        if request.headers["api-key"] != self.KEY:
            return Answer(f"Invalid API key {request.headers['api-key']}", 401)
        _, _, name, *rest = urlsplit(request.path).path.split("/")
        call = " ".join([request.command, *rest])
        with self._lock:
            if call != "PUT" and not self.client.collection_exists(name):
                return Answer(json.dumps({"status": {"error": f"Not found: Collection `{name}` doesn't exist!"}}), 404)
            result = self._result(call, name, json.loads(request.body or "{}"))
        if call in ("PUT points", "POST points delete"):
            assert request.path.endswith("?wait=true")
            if answer := self.on_write():
                return answer
        return Answer(json.dumps({"result": result, "status": "ok"}, default=lambda each: each.model_dump(mode="json")))

    def _result(self, call, name, body):
        from pydantic import TypeAdapter
        from qdrant_client import models

        client = self.client
        for conditions in body.get("filter", {}).values():
            assert {each["key"] for each in conditions} <= set(self._indexed[name])
        match call:
            case "GET":
                return client.get_collection(name).model_dump(mode="json") | {"payload_schema": self._indexed[name]}
            case "PUT":
                self._indexed[name] = {}
                return client.create_collection(name, models.CreateCollection(**body).vectors)
            case "PUT index":
                self._indexed[name][models.CreateFieldIndex(**body).field_name] = {"data_type": body["field_schema"]}
                return {"status": "completed"}
            case "PUT points":
                return client.upsert(name, models.PointsList(**body).points)
            case "POST points delete":
                return client.delete(name, TypeAdapter(models.PointsSelector).validate_python(body))
            case "POST points scroll":
                asked = models.ScrollRequest(**body)
                points, following = client.scroll(
                    name, asked.filter, asked.limit, offset=asked.offset, with_payload=asked.with_payload
                )
                return {"points": points, "next_page_offset": following}
        raise AssertionError(call)


class Pgvector:
    def __init__(self, url):
        self.url, self.settings = url, {"url": url, "table": "pages"}

    def run(self, statement):
        with psycopg.connect(self.url, autocommit=True, row_factory=dict_row) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def records(self):
        try:
            rows = self.run("SELECT * FROM pages")
        except psycopg.errors.UndefinedTable:
            return []
        return [row | {"embedding": json.loads(row["embedding"])} for row in rows]

    def drop(self):
        self.run("DROP TABLE pages")
