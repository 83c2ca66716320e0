#!/usr/bin/env bash
# Runs a command under Nsight Systems from its start to its end, and keeps the report in .logs/.
# Options before the command go to nsys.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

(($#)) || die "usage: $0 [NSYS_OPTION...] COMMAND..."
require nsys "Nsight Systems, and put its bin folder on PATH"
mkdir -p .logs
report=.logs/$(date +%Y%m%d-%H%M%S)-$$
say "recording $report.nsys-rep"
exec nsys profile --trace=cuda,nvtx --cuda-graph-trace=node --sample=none --output="$report" "$@"
