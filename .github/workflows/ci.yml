name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  step:
    runs-on: ubuntu-latest
    container: node:20-bookworm
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        step: [lint, 14, 15, 16, 17, 18, demo, clients, torture, sharding, packaging, sanitizers, fuzz]
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Let git read the checkout, which another user owns
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run ${{ matrix.step }}
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: output-${{ matrix.step }}
          path: test/output
