# Runs one of the project's scripts in Debian 12. scripts/build installs the compilers and libraries with apt.
name: In Debian

on:
  workflow_call:
    inputs:
      name:
        description: The name of the job and of its compiler cache
        type: string
        required: true
      command:
        description: The command to run in the checkout
        type: string
        required: true
      keep:
        description: The files to keep, as an artifact with the job's name
        type: string
        default: ""

permissions:
  contents: read

jobs:
  run:
    name: ${{ inputs.name }}
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    container:
      image: debian:12
      # The tests make mounts, cgroups and network namespaces, and check that no killed process is left unreaped.
      options: --privileged --init
    env:
      CCACHE_DIR: /var/cache/ccache
      CCACHE_MAXSIZE: 1G
      # apt installs the compiler afresh in every run.
      CCACHE_COMPILERCHECK: content
    steps:
      - name: Install what the actions need
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends bzip2 ca-certificates git zstd
          git config --system --add safe.directory "$GITHUB_WORKSPACE"

      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      # Without it, the tests of PoCL 7, the conda build and the customers' archive skip.
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
          generate-run-shell: false

      - uses: actions/cache@v4
        with:
          path: ${{ env.CCACHE_DIR }}
          key: ccache-${{ inputs.name }}-${{ github.sha }}
          restore-keys: |
            ccache-${{ inputs.name }}-
            ccache-test-

      - name: Allow the perf events that the tests of profile need
        run: echo 2 >/proc/sys/kernel/perf_event_paranoid

      - name: Build and test
        env:
          COMMAND: ${{ inputs.command }}
        run: bash -c "$COMMAND"

      - if: inputs.keep != ''
        uses: actions/upload-artifact@v4
        with:
          name: ${{ inputs.name }}
          path: ${{ inputs.keep }}
          if-no-files-found: error
