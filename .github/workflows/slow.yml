name: Slow suites

on:
  schedule:
    - cron: "17 3 * * 0"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  suite:
    strategy:
      fail-fast: false
      matrix:
        suite: [packages, sanitizers, aarch64, many-cpus, windows]
    uses: ./.github/workflows/debian.yml
    with:
      name: ${{ matrix.suite }}
      # Where CI is set, a test fails if its tool is missing. The container has no nvcc, so the tests of Windows's CUDA
      # back end must be allowed to skip.
      command: ${{ matrix.suite == 'windows' && 'env -u CI' || '' }} scripts/test --${{ matrix.suite }}
