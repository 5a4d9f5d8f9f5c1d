# Pushing a tag such as v0.2.0 publishes binaries, with their completions and digests.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        # The oldest Linux runners, so that the binary needs the oldest C library.
        include:
          - { runner: ubuntu-22.04, platform: x86_64-linux }
          - { runner: ubuntu-22.04-arm, platform: aarch64-linux }
          - { runner: macos-15-intel, platform: x86_64-macos }
          - { runner: macos-15, platform: aarch64-macos }
    runs-on: ${{ matrix.runner }}
    env:
      NAME: sabline-${{ github.ref_name }}-${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 build --release --locked
      - name: Try it
        run: |
          test "$(target/release/sabline --version)" = "sabline ${GITHUB_REF_NAME#v}"
          target/release/sabline demo
          target/release/sabline doctor
      - name: Pack
        run: |
          mkdir -p "$NAME/completions"
          cp target/release/sabline README.md CHANGELOG.md LICENSE "$NAME"
          for shell in bash zsh fish; do
            target/release/sabline completions "$shell" > "$NAME/completions/sabline.$shell"
          done
          tar czf "$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ env.NAME }}
          path: ${{ env.NAME }}.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum sabline-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes "See CHANGELOG.md." sabline-*.tar.gz SHA256SUMS
