"""The site that the archives of format 2 were read from. They hold its address, so that is fixed."""

import json

from websites import Answer, Website, html

HOST, PORT = "127.77.0.3", 18_431
URL = f"http://{HOST}:{PORT}/"
COOKIE = "session=member"
BLURB = "The orchard has grown its fruit in the valley since 1950, and sends it to shops in forty countries today."
EMBEDDING = {"SITEWELL_EMBEDDING_URL": f"{URL}v1", "SITEWELL_EMBEDDING_MODEL": "orchard"}
TREES = [f"/docs/tree{number:02}" for number in range(14)]


def tree(number, more=""):
    """Only the site's template tells that the blurb is no part of it."""
    return (
        f"<title>Tree {number}</title><main><h1>Tree {number}</h1><div><p>Tree {number} stands in row {number + 5}"
        f" and gives {number + 20} baskets in a good year, or fewer after a late frost. {more}</p>"
        f"<p>It was planted in {number + 1980}, and is pruned on day {number + 1} of February each year.</p>"
        f"<p>Its fruit keeps for {number + 3} weeks in a cool cellar, and longer if each is wrapped in paper.</p></div>"
        f"<div><p>{BLURB}</p></div></main>"
    )


class Orchard(Website):
    """It is also the embedding endpoint, and a webhook and a Supabase table that are down until `recover`."""

    def __init__(self):
        self.embedded = []
        links = (*TREES, "/docs/van", "/docs/lorry", "/docs/prices.csv", "/docs/broken")
        routes = {path: tree(number) for number, path in enumerate(TREES)} | {
            "/docs/": html("Orchard", *links, main='<h1>Orchard</h1><p>Look. <img src="/map.png" alt="Map"></p>'),
            "/docs/van": html("Van", text="Our car brings the baskets to market."),
            "/docs/lorry": Answer(status=301, headers={"Location": "/docs/van"}),
            "/docs/prices.csv": Answer("Fruit,Price\nQuince,3\n", type="text/csv"),
            "/map.png": Answer(b"\x89PNG\r\n\x1a\nmap", type="image/png"),
            "/members": lambda request: html("Members") if request.headers["Cookie"] == COOKIE else 401,
            "/news": html("News"),
            "/v1/embeddings": self._embed,
            "/hook": 500,
            "/rest/v1/pages?on_conflict=id": 500,
        }
        super().__init__(routes, host=HOST, port=PORT)

    def age(self):
        """As it was at the archives' last run: a page is edited, one is gone and one fails."""
        self.routes |= {TREES[1]: tree(1, "Now in season."), TREES[2]: 404, TREES[3]: 500}
        return self

    def recover(self):
        """And one more page is edited."""
        self.routes |= {TREES[3]: tree(3), TREES[4]: tree(4, "Newly pruned.")}
        self.routes |= {"/hook": 200, "/rest/v1/pages?on_conflict=id": 201}

    def _embed(self, request):
        texts = json.loads(request.body)["input"]
        self.embedded += texts
        subjects = (("car ", "automobile"), ("tree",), ("egg",), ("treaty",), ("bolt",), ("invoice",))
        vectors = [[*(any(word in text.lower() for word in words) * 1 for words in subjects), 0.01] for text in texts]
        return Answer(json.dumps({"data": [{"embedding": each} for each in vectors]}), type="application/json")
