"""Sitewell's program, forked from a process that has done its imports. They are most of a server's start."""

import multiprocessing
import os
import subprocess
import sys

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["pytest", "forking", "sitewell.__main__", "sitewell.cli.commands.serve"])


class Forked:
    """Has as much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, log, env, cwd):
        self._process = _CONTEXT.Process(target=_run, args=(arguments, log, env, cwd or os.curdir))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("sitewell", timeout)
        return self.poll()


def _run(arguments, log, env, cwd):
    from sitewell.__main__ import run

    with log.open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["sitewell", *arguments]
    sys.exit(run())
