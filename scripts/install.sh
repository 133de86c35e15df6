# What ./dev needs, and how it is installed. The names are Debian 12's.

BUILD_PACKAGES=(
  g++ cmake ninja-build ccache pkg-config
  libgrpc++-dev protobuf-compiler-grpc libprotobuf-dev protobuf-compiler libabsl-dev libssl-dev
  prometheus-cpp-dev libcivetweb-dev libcurl4-openssl-dev zlib1g-dev
  libhwy-dev libeigen3-dev libxxhash-dev libspdlog-dev libcli11-dev libyaml-cpp-dev
  nlohmann-json3-dev libmicrohttpd-dev libcsv-dev libjs-vega libgtest-dev libgmock-dev
)
LINT_PACKAGES=(git clang-format-16 clang-tidy-16)
TEST_PACKAGES=(git openssl fuzzylite gcc-arm-none-eabi chromium prometheus dpkg-dev file iproute2)
BUF_VERSION=1.66.0
COMPOSE_VERSION=5.5.1

fail() {
  echo "dev: $*" >&2
  exit 1
}

# Installs those of the packages that are missing. Without apt it can only name them, and CMake
# then says which of the libraries it cannot find.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "dev: there is no apt here; make sure that you have the equivalents of: $*" >&2
    return
  fi
  local missing=() as_root=() package
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "ask an administrator to run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "dev: installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_build_tools() { install_packages "${BUILD_PACKAGES[@]}"; }

install_node() { command -v npm >/dev/null || install_packages nodejs npm; }

install_test_tools() {
  install_packages "${TEST_PACKAGES[@]}"
  install_node
  install_compose
}

# Debian 12's Docker Compose is too old. Where micromamba is, this puts conda-forge's on PATH.
install_compose() {
  command -v micromamba >/dev/null || return 0
  local tools=$PWD/build/compose-$COMPOSE_VERSION
  [[ -x $tools/bin/docker-compose ]] || micromamba create --yes --quiet --prefix "$tools" \
    --override-channels --channel conda-forge "docker-compose=$COMPOSE_VERSION" >&2
  PATH=$tools/bin:$PATH
}

# Also puts buf on PATH.
install_lint_tools() {
  install_packages "${LINT_PACKAGES[@]}"
  install_node
  local tools=$PWD/build/buf-$BUF_VERSION
  [[ -x $tools/node_modules/.bin/buf ]] ||
    npm install --silent --no-audit --no-fund --prefix "$tools" "@bufbuild/buf@$BUF_VERSION"
  PATH=$tools/node_modules/.bin:$PATH
}

# Also puts the virtual environment on PATH.
install_python_tools() {
  local venv=$PWD/build/venv
  if ! cmp -s tests/requirements.txt "$venv/requirements.txt"; then
    install_packages python3-venv ca-certificates
    [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet -r tests/requirements.txt
    cp tests/requirements.txt "$venv/requirements.txt"
  fi
  PATH=$venv/bin:$PATH
}
