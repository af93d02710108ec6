#!/usr/bin/env bash
# Install the wheel in two clean environments, and run the tests that need no browser against it:
# the oldest Python with the lowest versions that pyproject.toml allows, and the newest of both.
# It needs micromamba. Usage: scripts/try_versions.sh [oldest|newest] [EMPTY_FOLDER]
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
work=$(realpath "${2:-$(mktemp -d)}")

try() {
  local folder="$work/$1" python="$work/$1/environment/bin/python"
  micromamba create --quiet --yes --prefix "$folder/environment" -c conda-forge pip "${from_conda[@]}"
  "$python" -m pip wheel --quiet --no-deps --wheel-dir "$folder" "$root"
  "$python" -m pip install --quiet "$(echo "$folder"/*.whl)[wordcloud,cytoscape]" pytest polars "${pins[@]}"
  "$python" --version
  "$python" -m pip list | grep -iE '^(anywidget|matplotlib|numpy|pandas|scikit-learn|scipy|torch) '

  # Away from the checkout, so that the tests find the installed package.
  cp -r "$root/tests" "$root/scripts" "$folder"
  cd "$folder"
  "$python" -m pytest --quiet tests/test_{datasets,exports,paper,questions,story,widget,sharing,counterfactuals}.py "${tests[@]}"
}

if [ "${1:-oldest}" = oldest ]; then
  from_conda=(python=3.11 pytorch-cpu=2.6)
  mapfile -t pins < <(sed -n '/^dependencies/,/^]/p; /^wordcloud/p; /^cytoscape/p' \
    "$root/pyproject.toml" | grep -o '[a-z-]*>=[0-9.]*' | sed 's/>=/==/')
  pins+=(polars==1.0.0) # This scikit-learn cannot read the newest polars.
  # The tests of pipelines import wrappers that this scikit-learn does not have yet.
  tests=(tests/inputs/test_{extremes,properties,tables,warnings}.py)
  try oldest
fi
if [ "${1:-newest}" = newest ]; then
  from_conda=(python=3.15) pins=() tests=(tests/inputs/test_pipelines.py)
  try newest
fi
