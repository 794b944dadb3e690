# Untried: this workflow passes actionlint, but has never been run. docs/install.md says what has.
name: Wheels

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64, container: "quay.io/pypa/manylinux_2_28_x86_64:latest" }
          - { os: ubuntu-24.04-arm, target: aarch64, container: "quay.io/pypa/manylinux_2_28_aarch64:latest" }
          - { os: macos-15, target: aarch64 }
          - { os: macos-15-intel, target: x86_64 }
          - { os: windows-2025, target: x64 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # One abi3 wheel serves every later Python.
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist
          target: ${{ matrix.target }}
          container: ${{ matrix.container }}
          manylinux: "2_28"
          # OpenSSL's build needs modules that the image's Perl lacks.
          before-script-linux: dnf install -y perl-core
      - name: Run the demo from the wheel
        shell: bash
        run: |
          pip install dist/*.whl
          cd "$RUNNER_TEMP"
          aura demo
      - name: Run the server from the wheel
        if: runner.os != 'Windows'
        run: |
          pip install "$(echo dist/*.whl)[app]"
          scripts/try-installed aura
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist
