#!/usr/bin/env bash
# Run the tests of sharing in JupyterLab with other versions than .venv has: the ipywidgets that
# Colab ships, and the JupyterLab and kernel that repo2docker starts from. Run ./dev test first.
set -euo pipefail
cd "$(dirname "$0")/.."

try() {
  local folder
  folder=$(mktemp -d)
  echo "With $*"
  .venv/bin/python -m pip install --quiet --no-deps --target "$folder" "$@"
  (
    [ ! -d "$folder/share/jupyter/lab" ] || export JUPYTERLAB_DIR="$folder/share/jupyter/lab"
    PYTHONPATH="$folder" .venv/bin/python -m pytest --quiet tests/test_sharing.py \
      tests/browser/test_sharing.py
  )
  rm -r "$folder"
}

# JupyterLab 4 cannot draw the sliders and tabs of ipywidgets 7, with or without our widget.
PYTEST_ADDOPTS='-k "not interact"' try ipywidgets==7.7.1 ipython_genutils
try jupyterlab==4.4.9 ipykernel==7.0.1 httpx httpcore h11
