# shellcheck shell=bash
# Installs what the scripts need. Source it in the root of the checkout, and call provide_packages.
#
# ETASWEEP_PACKAGES chooses where packages come from: apt, conda (an environment in .env/, which needs no
# root), or none (they are there already, from a site's modules for example). The default is apt if nothing
# is missing or we have the rights to install it, and conda otherwise.

# Debian's names, by purpose. environment.yml has conda-forge's.
declare -A debian_packages=(
  [build]="g++ cmake ninja-build libboost-dev libboost-program-options-dev libeigen3-dev libfmt-dev
           libhdf5-dev libhwy-dev libmuparser-dev libopenmpi-dev libxxhash-dev libyaml-cpp-dev
           nlohmann-json3-dev openmpi-bin zlib1g-dev"
  [plot]="python3 python3-cloudpickle python3-h5netcdf python3-h5py python3-matplotlib python3-pandas
          python3-tqdm python3-xarray"
  [test]="catch2 gawk hdf5-tools python3-ipykernel python3-jsonschema python3-mpmath python3-nbclient
          python3-netcdf4 python3-pytest python3-pytest-xdist python3-scipy python3-yaml"
  [bench]="libopenblas0-pthread python3-scipy python3-torch time"
  [mpich]="libmpich-dev mpich"
  [ci]="clang-format clang-tidy dpkg-dev file git iproute2 munge mypy procps python3-pip python3-setuptools
        python3-torch python3-venv python3-wheel shellcheck slurm-client slurmctld slurmd"
)

say() { printf '\n==> %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

missing_debian_packages() {
  local purpose package
  for purpose in "$@"; do
    for package in ${debian_packages[$purpose]}; do
      [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || echo "$package"
    done
  done
}

# Asks for a password only of an administrator, because sites report everyone else's attempts.
have_apt_rights() {
  ((EUID == 0)) && return
  command -v sudo >/dev/null || return
  sudo -n -l apt-get &>/dev/null && return
  [[ -t 0 && " $(id -Gn) " =~ \ (sudo|admin|wheel)\  ]]
}

choose_package_source() {
  if [[ -d .env/conda-meta ]] || ! command -v apt-get >/dev/null; then
    echo conda
  elif [[ -z $(missing_debian_packages "$@") ]] || have_apt_rights; then
    echo apt
  else
    echo conda
  fi
}

install_with_apt() {
  local missing as_root=()
  mapfile -t missing < <(missing_debian_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  say "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
  # One unreachable source fails the update, though the packages may well come from another.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}"
}

# Prints the path of micromamba, mamba or conda. In a shell they are functions, which leave us a variable.
find_conda() {
  local tool
  for tool in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
    type -P "$tool" && return
  done
}

install_with_conda() {
  local tool action=create
  cmp -s environment.yml .env/environment.yml && return
  tool=$(find_conda) || die "cannot install the libraries: that takes either apt with root or sudo, or one of
micromamba, mamba and conda on the PATH. If they are there already, set ETASWEEP_PACKAGES=none.
See docs/install.md."
  [[ -d .env/conda-meta ]] && action=update
  say "Installing the conda-forge packages of environment.yml into .env/ with ${tool##*/}"
  CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$tool" env "$action" --prefix "$PWD/.env" --file environment.yml
  cp environment.yml .env/environment.yml
}

# What "conda activate" does, without the shell set-up that differs between the three tools.
activate_conda() {
  local hook
  export CONDA_PREFIX=$PWD/.env PATH=$PWD/.env/bin:$PATH
  set +eu
  for hook in .env/etc/conda/activate.d/*.sh; do
    # shellcheck source=/dev/null
    source "$hook" >/dev/null
  done
  set -eu
}

# provide_packages PURPOSE... installs what is missing, and sets ETASWEEP_PACKAGES and ETASWEEP_PYTHON.
provide_packages() {
  export ETASWEEP_PACKAGES=${ETASWEEP_PACKAGES:-$(choose_package_source "$@")}
  local python
  case $ETASWEEP_PACKAGES in
    apt)
      install_with_apt "$@"
      python=/usr/bin/python3 # Debian's packages belong to this one, which need not be first on the PATH.
      ;;
    conda)
      install_with_conda
      activate_conda
      python=$CONDA_PREFIX/bin/python3
      ;;
    none) python=python3 ;;
    *) die "ETASWEEP_PACKAGES is '$ETASWEEP_PACKAGES', but must be apt, conda or none" ;;
  esac
  export ETASWEEP_PYTHON=${ETASWEEP_PYTHON:-$python}
}
