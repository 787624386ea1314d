"""A private DokuWiki from Debian's package, with its own settings and pages, on PHP's built-in server."""

import hashlib
import os
import time
from pathlib import Path

from commands import missing, program
from servers import Process, free_port, is_listening

APPLICATION = Path("/usr/share/dokuwiki")
USER, PASSWORD = "reader", "open sesame"
_FOLDERS = ("attic", "cache", "index", "locks", "log", "media", "media_attic", "media_meta", "meta", "pages", "tmp")


class DokuWiki(Process):
    def __init__(self, folder):
        php = program("php")
        if not APPLICATION.is_dir():
            missing("dokuwiki is not installed")
        self._data, port = folder / "data", free_port()
        self._clock = time.time() - 3600
        self.url = f"http://127.0.0.1:{port}/doku.php"
        self.login_url = f"{self.url}?do=login"
        for name in _FOLDERS:
            (self._data / name).mkdir(parents=True)
        settings = {"title": "Orchard", "savedir": self._data, "useacl": 1, "updatecheck": 0, "dnslookups": 0}
        files = {
            "local.php": "<?php " + "".join(f"$conf['{name}'] = '{value}';" for name, value in settings.items()),
            "acl.auth.php": "*\t@ALL\t0\n*\t@user\t8\n",
            "users.auth.php": f"{USER}:{hashlib.sha1(PASSWORD.encode()).hexdigest()}:Reader:reader@example.com:user\n",
            "before.php": f"<?php define('DOKU_CONF', '{folder}/');",
        }
        for name, text in files.items():
            (folder / name).write_text(text)
        flags = [f"-dauto_prepend_file={folder}/before.php", f"-dsession.save_path={self._data}/tmp"]
        command = [php, *flags, "-S", f"127.0.0.1:{port}", "-t", APPLICATION]
        super().__init__(command, folder / "log", lambda: is_listening(port))

    def write(self, name, text):
        """DokuWiki goes by a file's time, in whole seconds, so its cache of pages is emptied too."""
        self._clock += 60
        path = self._data / "pages" / f"{name}.txt"
        path.write_text(text)
        os.utime(path, (self._clock, self._clock))
        for cached in (self._data / "cache").glob("?/*"):
            cached.unlink()

    def delete(self, name):
        (self._data / "pages" / f"{name}.txt").unlink()

    @property
    def posts(self):
        return self.log.count(": POST /")
