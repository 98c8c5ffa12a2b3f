# Pushing a tag such as v1.2.3 drafts a release, which a maintainer then publishes.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  build:
    strategy:
      # Each target is built on its own kind of machine, so that the result can be run.
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Check that the tag names this version
        run: |
          grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml ||
            { echo "::error::The tag $GITHUB_REF_NAME does not match the version in Cargo.toml."; exit 1; }

      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update

      # Ubuntu packages older zone names, such as US/Eastern, apart.
      - name: Install what the image is made from
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes buildah ca-certificates libc6 tzdata tzdata-legacy

      - name: Build the archive
        run: release/build --out dist archive

      - name: Scan the demo with the unpacked binary
        run: |
          mkdir unpacked
          tar -xzf dist/*.tar.gz -C unpacked --strip-components 1
          unpacked/cluster-audit scan unpacked/samples/demo --report report.html
          grep -q uid-duplicate report.html

      # As root, because Ubuntu 24.04 restricts the user namespaces that buildah would otherwise need.
      - name: Build the image, and scan the demo inside it
        if: runner.os == 'Linux'
        run: |
          sudo --preserve-env env "HOME=$HOME" "PATH=$PATH" release/build --out dist image
          docker load --input dist/cluster-audit-image-*.tar
          docker run --rm --read-only --network none --volume "$PWD/samples/demo:/demo:ro" \
            "localhost/cluster-audit:${GITHUB_REF_NAME#v}" scan /demo >report.txt
          grep -q uid-duplicate report.txt

      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  draft:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update

      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true

      - name: Write the krew manifest and the checksums
        run: release/build --out dist --base-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME" index

      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --title "$GITHUB_REF_NAME" \
            --notes "CHANGELOG.md, which is in each archive, lists the changes and the upgrade steps."
