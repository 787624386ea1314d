"""A small site behind a log-in form."""

from itertools import count
from urllib.parse import parse_qsl

from websites import Answer, html

USER, PASSWORD = "ada", " pä&ss=wörd+ "
PAGES = [f"/p{number}" for number in range(12)]
FIELDS = "<input name=who><input type=password name=secret>"
FORM = f"""<form action=/search><input name=q></form>
    <form method=post action=/session><input type=hidden name=csrf value="t&amp;1">{FIELDS}
    <button name=go value=back>Cancel</button><button name=go value=in>Log in</button></form>"""


def cookies_of(request):
    return dict(pair.strip().partition("=")[::2] for pair in request.headers.get("Cookie", "").split(";"))


class PrivateSite:
    """/login has the form, and /session takes it."""

    def __init__(self, website, form=FORM, **options):
        self.sessions, self.tries, self.password = set(), [], PASSWORD
        self.refusal = Answer(f"<p role=alert>Not this time.</p>{form}")
        self._numbers = count(1)
        routes = {"/login": Answer(form, headers={"Set-Cookie": "visitor=1"}), "/session": self.check}
        self.site = website(routes | {"*": self.page, "/robots.txt": 404}, **options)
        self.url, self.routes = self.site.url, self.site.routes
        self.login = {"url": f"{self.url}login", "username": USER, "password": PASSWORD}

    def check(self, request):
        sent = dict(parse_qsl(request.body.decode()))
        self.tries.append(sent)
        is_expected = sent.get("csrf") == "t&1" and "visitor" in cookies_of(request)
        if not is_expected or (sent.get("who"), sent.get("secret")) != (USER, self.password):
            return self.refusal
        return Answer(status=303, headers={"Location": "/", "Set-Cookie": f"app[sid]={self.begin()}; HttpOnly"})

    def begin(self):
        self.sessions.add(session := f"s {next(self._numbers)}")
        return session

    def page(self, request):
        if cookies_of(request).get("app[sid]") not in self.sessions:
            return Answer(status=302, headers={"Location": "/login"})
        return html(f"Secret {request.path}", *PAGES)
