# For a tag, builds the wheel, the archive and the Windows zip, and attaches them to a draft of the release.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    uses: ./.github/workflows/debian.yml
    with:
      name: release
      command: scripts/bundle --wheel && scripts/bundle && scripts/bundle --windows
      keep: |
        dist/*.whl
        dist/*.tar.gz
        dist/*.zip

  draft:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: dist

      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --verify-tag --notes "See CHANGELOG.md."
