#!/usr/bin/env bash
# Installs the committed tree in the ways that users do. Needs uv, and Python 3.11 and 3.13.
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
git clone -q "$repo" clone

fresh() { uv venv -q --python "$2" "$1" && uv pip install -q --python "$1" "${@:3}"; }

uv build -q --wheel --out-dir dist clone
fresh wheel 3.11 dist/*.whl
fresh git 3.13 "curvecheck @ git+file://$scratch/clone"
for venv in wheel git; do
    "$venv/bin/curvecheck" demo --out "$venv-demo" | tail -n 1
done

echo "A core-only install names the extra:"
table=clone/src/curvecheck/datasets/iris.csv
(wheel/bin/curvecheck embed "$table" 2>&1 || true) | grep "'embed' extra"
(wheel/bin/curvecheck screen "$table" --out flagged.parquet 2>&1 || true) | grep "'cli' extra"
(wheel/bin/python -c "import curvecheck.strategies" 2>&1 || true) | grep "'hypothesis' extra"

fresh newest 3.13 -e "clone[dev]"
fresh lowest 3.11 --resolution lowest-direct -e "clone[dev]"
for venv in newest lowest; do
    echo "Tests with the $venv versions:"
    (cd clone && "../$venv/bin/pytest" --tb=short --disable-warnings | tail -n 40)
done
