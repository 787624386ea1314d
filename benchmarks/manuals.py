"""Real sites that need no network: Debian's documentation packages, unpacked and served by nginx on loopback."""

import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CACHE = Path(tempfile.gettempdir(), "sitewell-manuals")

# The package, and the site's folder under usr/share/doc.
MANUALS = {
    "postgresql": ("postgresql-doc-15", "postgresql-doc-15/html"),
    "python": ("python3.11-doc", "python3.11/html"),
    "mkdocs": ("mkdocs-doc", "mkdocs/html"),
    "nodejs": ("nodejs-doc", "nodejs/api"),
    "rust": ("rust-doc", "rust-doc/html"),
    "eigen": ("libeigen3-doc", "libeigen3-dev/html"),
    "java": ("openjdk-17-doc", "openjdk-17-jre-headless/api"),
    "git": ("git-doc", "git-doc"),
    "zsh": ("zsh-doc", "zsh-common/html"),
    "exim": ("exim4-doc-html", "exim4-doc-html/spec_html"),
    "sqlite": ("sqlite3-doc", "sqlite3"),
    "apache-fr": ("apache2-doc", "apache2-doc/manual/fr"),
    "maint-guide-ja": ("maint-guide-ja", "maint-guide-ja/html"),
    "postfix": ("postfix-doc", "postfix/html"),
}

_NGINX = """daemon off; master_process off; pid nginx.pid; error_log stderr crit; events {{}}
http {{ types {{ text/html html; text/plain txt; text/css css; text/javascript js; image/svg+xml svg; }}
  default_type application/octet-stream; access_log access.log; sendfile on; keepalive_requests 1000000;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{ listen 127.0.0.1:{port}; root "{root}"; }} }}"""


def folder_of(name: str) -> Path:
    package, folder = MANUALS[name]
    return unpacked(package) / "usr/share/doc" / folder


def unpacked(package: str) -> Path:
    tree = CACHE / package
    if not tree.exists():
        CACHE.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            subprocess.run(["apt-get", "download", package], cwd=work, check=True, capture_output=True)
            subprocess.run(["dpkg", "-x", next(Path(work).glob("*.deb")), Path(work, "tree")], check=True)
            Path(work, "tree").rename(tree)
    return tree


@contextmanager
def served(root: Path) -> Iterator[tuple[str, Path]]:
    """The folder's origin, and nginx's access log."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as work:
        Path(work, "nginx.conf").write_text(_NGINX.format(port=port, root=root))
        nginx = shutil.which("nginx") or "/usr/sbin/nginx"
        with subprocess.Popen([nginx, "-p", work, "-c", "nginx.conf", "-e", "stderr"]) as server:
            try:
                _wait_for(port)
                yield f"http://127.0.0.1:{port}", Path(work, "access.log")
            finally:
                server.terminate()


def _wait_for(port: int) -> None:
    for _ in range(100):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise TimeoutError("nginx did not start")
