#!/usr/bin/env bash
# Build Binder's environment from the last commit, and run every lesson on one core with no network.
# It needs Linux, micromamba and unshare. Usage: scripts/rehearse_binder.sh [EMPTY_FOLDER]
set -euo pipefail
work=$(realpath "${1:-$(mktemp -d)}")
git clone --quiet "$(dirname "$0")/.." "$work/repository"
cd "$work/repository"

micromamba create --quiet --yes --prefix "$work/environment" --file binder/environment.yml
export PATH="$work/environment/bin:$PATH" HF_HOME="$work/models"
export XDG_CACHE_HOME="$work/cache" JUPYTER_DATA_DIR="$work/jupyter"
binder/postBuild

# A new network namespace has nothing but loopback, which a kernel needs.
python -m sparx_widgets.course "$work/course"
unshare --map-root-user --net bash -c \
  'ip link set lo up && exec binder/start python -m benchmarks.course "$0"' "$work/course"
echo "The environment is in $work."
