#!/usr/bin/env bash
# As profile_all.sh, but records only from the first cudaProfilerStart, which
# nvfuser_bench --profile_with_nvtx calls after warming up.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

(($#)) || die "usage: $0 [NSYS_OPTION...] COMMAND..."
# Each row calls cudaProfilerStop, and by default the first call would end the program.
exec "$root/scripts/profile_all.sh" --capture-range=cudaProfilerApi --capture-range-end=none "$@"
