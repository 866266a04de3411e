---
name: CI

"on":
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # One job for each part of `make test`.
  test:
    name: ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        target: [lint, sanity, pytest, test-newest, molecule, test-engines]
        include:
          - python: "3.11"
          - target: test-newest
            python: "3.13"
    container:
      image: python:${{ matrix.python }}-bookworm
      # Lab hosts get namespaces, cgroups and mounts of their own, and jobs leave orphans to be reaped.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Let git read a checkout that the runner's account owns
        run: git config --system --add safe.directory "$GITHUB_WORKSPACE"
      # Ansible refuses closed or non-blocking streams. Naming bash turns pipefail on.
      - run: make ${{ matrix.target }} </dev/null 2>&1 | cat
        shell: bash

  dist:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: make dist </dev/null 2>&1 | cat
        shell: bash
      - uses: actions/upload-artifact@v5
        with:
          name: dist
          path: dist/
          if-no-files-found: error
