"""Each script in peers/ declares its own packages (PEP 723) and runs in an environment of its own."""

import shutil
import subprocess
import tempfile
from pathlib import Path


def peer_command(name: str) -> list[str]:
    """Installs what peers/NAME.py needs, and gives the command that runs it with no installer in between."""
    script = str(Path(__file__).parent / "peers" / f"{name}.py")
    subprocess.run(["uv", "sync", "--quiet", "--compile-bytecode", "--script", script], check=True)
    found = subprocess.run(["uv", "python", "find", "--script", script], check=True, capture_output=True, text=True)
    return [found.stdout.strip(), script]


def node_peer_command(name: str, package: str) -> list[str]:
    """The same for peers/NAME.cjs, which is copied to where Node finds its package."""
    folder = Path(tempfile.gettempdir(), "sitewell-peers", name)
    if not (folder / "node_modules").exists():
        quietly = ("--silent", "--no-audit", "--no-fund", "--ignore-scripts")
        subprocess.run(["npm", "install", *quietly, "--prefix", folder, package], check=True)
    return ["node", str(shutil.copy(Path(__file__).parent / "peers" / f"{name}.cjs", folder))]
