"""Run a real Jupyter server on loopback, and drive its notebooks."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import nbformat

_SETTINGS = {
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}
_IDLE = """() => {
  const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
  return kernel?.connectionStatus === "connected" && kernel.status === "idle";
}"""


def new_notebook(*cells):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    return notebook


@dataclass
class Server:
    url: str
    token: str
    root: Path

    def write(self, name, *cells):
        nbformat.write(new_notebook(*cells), self.root / name)

    def open(self, page, name):
        """Open a notebook in a new workspace, and wait for its kernel."""
        workspace = secrets.token_hex(4)
        page.goto(f"{self.url}lab/workspaces/{workspace}/tree/{name}?token={self.token}")
        wait_for_kernel(page)
        page.evaluate("() => window.jupyterapp.shell.collapseLeft()")


def wait_for_kernel(page):
    page.wait_for_function(_IDLE)


def command(page, name, arguments=None):
    """Run one of JupyterLab's commands, and wait for it."""
    page.evaluate(
        "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args); }",
        [name, arguments or {}],
    )


def ask_kernel(page, expression):
    """Return the JSON value of a Python expression in the open notebook's kernel."""
    reply = page.evaluate(
        """async (code) => {
          const kernel = window.jupyterapp.shell.currentWidget.sessionContext.session.kernel;
          const request = { code: "", silent: true, user_expressions: { value: code } };
          return (await kernel.requestExecute(request).done).content.user_expressions.value;
        }""",
        f"__import__('json').dumps({expression}).encode().hex()",
    )
    assert reply["status"] == "ok", reply
    return json.loads(bytes.fromhex(reply["data"]["text/plain"].strip("'")))


def until(condition, what, seconds=90):
    """Poll for state that no event announces."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Timed out waiting for {what}"
        time.sleep(0.05)
    return result


def isolated(home, python=sys.executable):
    """Return an environment in which Jupyter sees none of the user's own settings."""
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    path = f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}"
    settings = {"PATH": path, "XDG_CONFIG_HOME": str(home), "MARIMO_SKIP_UPDATE_CHECK": "1"}
    return os.environ | {name: str(home / name) for name in folders} | settings


@contextmanager
def running(arguments, home, python=sys.executable):
    with (home / "server.log").open("w") as log:
        process = subprocess.Popen(
            [python, "-m", *arguments], cwd=home, env=isolated(home, python), stdout=log, stderr=log
        )
        try:
            yield process
        finally:
            process.terminate()
            process.wait(60)


def write_settings(home, plugin, settings):
    file = home / "JUPYTER_CONFIG_DIR/lab/user-settings" / f"{plugin}.jupyterlab-settings"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(settings))
    return file


@contextmanager
def jupyter_lab(home, python=sys.executable):
    root, token = home / "root", secrets.token_hex(8)
    root.mkdir()
    for plugin, settings in _SETTINGS.items():
        write_settings(home, plugin, settings)
    arguments = [
        *("jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        f"--ServerApp.root_dir={root}",
        f"--IdentityProvider.token={token}",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
    ]
    with running(arguments, home, python) as process:

        def address():
            assert process.poll() is None, (home / "server.log").read_text()
            texts = [f.read_text() for f in (home / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json")]
            return texts and texts[0].endswith("}") and json.loads(texts[0])["url"]

        yield Server(until(address, "JupyterLab to start"), token, root)
