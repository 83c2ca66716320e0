# shellcheck shell=bash
# Sourced by the other scripts.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

say() { echo "nvfuser_bench: $*" >&2; }

die() {
  say "$@"
  exit 2
}

# require COMMAND WHAT_TO_INSTALL
require() { command -v "$1" >/dev/null || die "$1 is missing; install $2"; }

# lock DIRECTORY: a second run waits here until the first has ended.
lock() {
  mkdir -p "$1"
  exec 9>"$1/.lock"
  flock --nonblock 9 || { say "waiting for another run to finish with $1" && flock 9; }
}

# has_installed NAME ARGUMENTS...: true once install_once has finished with these arguments.
has_installed() { [[ -f $venv/.installed-$1 && $(<"$venv/.installed-$1") == "${*:2}" ]]; }

# install_once NAME PIP_ARGUMENTS...: a stamp marks success, so an interrupted install resumes.
install_once() {
  has_installed "$@" && return
  local python=${PYTHON:-python3} repair=()
  if [[ ! -f $venv/.created || ! -x $venv/bin/python ]]; then
    require "$python" "Python 3.10 or newer (Debian: python3 python3-venv)"
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
      die "$python is too old; install Python 3.10 or newer, and name it in PYTHON"
    "$python" -c 'import ensurepip, venv' 2>/dev/null ||
      die "Python's venv module is missing; install it (Debian: python3-venv)"
    "$python" -m venv "$venv" >&2
    touch "$venv/.created"
  fi
  # After an interrupted install, pip would take a half-written package for a complete one.
  [[ -f $venv/.installing-$1 ]] && repair=(--ignore-installed)
  rm -f "$venv/.installed-$1"
  touch "$venv/.installing-$1"
  say "installing ${*:2} into .venv"
  "$venv/bin/python" -m pip install --disable-pip-version-check --no-compile "${repair[@]}" "${@:2}" >&2 ||
    die "pip could not install ${*:2}; run this command again to resume"
  echo "${*:2}" >"$venv/.installed-$1"
  rm "$venv/.installing-$1"
}

# Installs the Python tools as editable, so only a change to their pyproject.toml installs them
# again.
install_tools() {
  local arguments=("tools-$(cksum <"$root/tools/pyproject.toml" | tr ' ' -)" --editable "$root/tools")
  has_installed "${arguments[@]}" && return
  (
    lock "$venv"
    install_once "${arguments[@]}"
  )
}

# install_for_module ARGUMENT...: NumPy, and ONNX Runtime or transformers if an argument needs it.
install_for_module() (
  lock "$venv"
  install_once numpy numpy
  if [[ $* =~ --peers[=\ ][a-z,]*onnxruntime ]]; then
    install_once onnxruntime onnx onnxruntime onnxscript
  fi
  if [[ " $*" =~ [=\ \"]hf: ]]; then
    install_once transformers 'transformers>=5,<6'
  fi
)
