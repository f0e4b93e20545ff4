# For the scripts in .ci/install/. Programs that are not the system's go to .tools/bin, where the tests look first.
set -euo pipefail
mkdir -p .tools/bin

# debian_program PROGRAM PACKAGE
debian_program() {
  if PATH="$PATH:/usr/sbin" command -v "$1" >/dev/null; then return; fi
  local sudo=""
  if [ "$(id -u)" != 0 ]; then sudo=sudo; fi
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$2"
}

# conda_program NAME SPEC PROGRAM: installs SPEC from conda-forge, and links its PROGRAM as NAME.
conda_program() {
  if [ -x ".tools/bin/$1" ]; then return; fi
  micromamba create -y -q -p "$PWD/.tools/$1" --override-channels -c conda-forge "$2"
  ln -sf "../$1/bin/$3" ".tools/bin/$1"
}
