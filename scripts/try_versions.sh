#!/usr/bin/env bash
# Install the wheel in two clean environments, and run the tests that need no browser against it:
# the oldest Python with the lowest versions that pyproject.toml allows, and the newest of both.
# It needs micromamba. Usage: scripts/try_versions.sh [oldest|newest] [EMPTY_FOLDER]
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
work=$(realpath "${2:-$(mktemp -d)}")

try() {
  local folder="$work/$1" python="$work/$1/environment/bin/python" wanted=()
  micromamba create --quiet --yes --prefix "$folder/environment" -c conda-forge "python=$2" pip
  "$python" -m pip wheel --quiet --no-deps --wheel-dir "$folder" "$root"
  if [ "$1" = oldest ]; then
    # The package's own dependencies, and those of its two small extras.
    mapfile -t wanted < <(sed -n '/^dependencies/,/^]/p; /^wordcloud/p; /^cytoscape/p' \
      "$root/pyproject.toml" | grep -o '[a-z-]*>=[0-9.]*' | sed 's/>=/==/')
  fi
  "$python" -m pip install --quiet "$(echo "$folder"/*.whl)[wordcloud,cytoscape]" "${wanted[@]}" pytest
  "$python" -m pip list | grep -iE '^(anywidget|matplotlib|numpy|pandas|scikit-learn|scipy) '

  # Away from the checkout, so that the tests find the installed package.
  cp -r "$root/tests" "$root/scripts" "$folder"
  (cd "$folder" && "$python" -m pytest --quiet -p no:cacheprovider \
    tests/test_{datasets,exports,paper,questions,story,widget}.py tests/inputs/test_pipelines.py)
}

[ "${1:-oldest}" != oldest ] || try oldest 3.11
[ "${1:-newest}" != newest ] || try newest 3.14
