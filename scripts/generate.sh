#!/usr/bin/env bash
# Runs go generate with the oldest supported NVRTC, since a driver refuses PTX from
# a compiler newer than itself. Usage: scripts/generate.sh [PACKAGES]
set -euo pipefail
cd "$(dirname "$0")/.."

CUGO_SDK=$(scripts/sdk.sh)
export CUGO_SDK CUGO_LIBRARY_PATH=$CUGO_SDK/oldest/lib
go generate "${@:-./...}"
