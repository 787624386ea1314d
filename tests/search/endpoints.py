"""An OpenAI-compatible embedding endpoint whose model knows a few subjects, each by several words."""

import json
import uuid

from websites import Answer

SUBJECTS = ("car automobile", "dog hound", "holiday leave", "egg", "treaty", "bolt", "invoice")


def vector_of(text):
    counts = [float(any(word in text.lower() for word in words.split())) for words in SUBJECTS]
    return [*counts, 0.01]


class Endpoint:
    def __init__(self, website, monkeypatch):
        self.texts, self.longest, self._monkeypatch = [], 10_000, monkeypatch
        self.site = website({"/v1/embeddings": self._answer}, etags=False)
        monkeypatch.setenv("SITEWELL_EMBEDDING_URL", f"{self.site.origin}/v1")
        self.use(uuid.uuid4().hex)

    def use(self, model):
        self.model = model
        self._monkeypatch.setenv("SITEWELL_EMBEDDING_MODEL", model)

    def passages(self):
        """Those that were embedded since the last call."""
        texts, self.texts = self.texts, []
        return sorted(text for text in texts if ": " in text)

    def _answer(self, request):
        texts = json.loads(request.body)["input"]
        if max(map(len, texts)) > self.longest:
            return 413
        self.texts += texts
        data = [{"index": at, "embedding": vector_of(text)} for at, text in enumerate(texts)]
        return Answer(json.dumps({"data": data[::-1]}), type="application/json")
