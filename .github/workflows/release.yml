# Builds the binaries for a tag such as v0.1.0, and attaches them to a release of that name.
name: release
on:
  push:
    tags: ["v[0-9]*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # These images have glibc 2.28, so the binaries run on RHEL 8 and on all that is newer.
          - target: x86_64-unknown-linux-gnu
            runner: ubuntu-24.04
            image: quay.io/pypa/manylinux_2_28_x86_64
          - target: aarch64-unknown-linux-gnu
            runner: ubuntu-24.04-arm
            image: quay.io/pypa/manylinux_2_28_aarch64
          - target: aarch64-apple-darwin
            runner: macos-15
          - target: x86_64-apple-darwin
            runner: macos-15-intel
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.image }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install Rust
        if: matrix.image
        run: |
          curl --proto '=https' -fsSL https://sh.rustup.rs | sh -s -- -y --profile minimal
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
      - name: Update Rust
        if: ${{ !matrix.image }}
        run: rustup update --no-self-update stable && rustup default stable
      - run: cargo build --release --locked --target "$TARGET"
      - run: scripts/pack_release.sh "$TARGET" "target/$TARGET/release" dist
      - name: Try the archive
        run: |
          tar -xzf "dist/mutation-lab-$TARGET.tgz" -C "$RUNNER_TEMP"
          export PATH=$RUNNER_TEMP/mutation-lab-$TARGET:$PATH
          cd "$RUNNER_TEMP"
          # cargo binstall derives the tag from the version.
          if [[ $(cargo lab --version) != "lab ${GITHUB_REF_NAME#v}" ]]; then
            echo "::error::the tag does not name the version in Cargo.toml"
            exit 1
          fi
          lab verify fig1 --all
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  # A target that has failed is left out, and does not hold the others back.
  publish:
    needs: build
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: |
          cd dist
          sha256sum --check ./*.sha256
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes "See CHANGELOG.md." ./*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
