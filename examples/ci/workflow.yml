# Copy to .github/workflows/. One job builds the script, and another runs those bytes and no others.
#
# Set two variables in the repository's settings, where a pull request cannot change them:
#   SABLINE_GIT    the URL of the Sabline repository to install from
#   REPORT_SHA256  the digest that `sabline build scripts/report.vel` printed for the reviewed version
name: report

on:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Sabline
        env:
          SABLINE_GIT: ${{ vars.SABLINE_GIT }}
        # A digest holds for one version of the compiler.
        run: cargo install --locked --git "$SABLINE_GIT" --tag v0.2.0 sabline
      - name: Build
        run: |
          sabline capabilities check
          mkdir bundle
          sabline build scripts/report.vel -o bundle/report.wasm
          cp "$(command -v sabline)" bundle/
      - uses: actions/upload-artifact@v5
        with:
          name: bundle
          path: bundle

  run:
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v6
        with:
          name: bundle
      - name: Run
        env:
          REPORT_SHA256: ${{ vars.REPORT_SHA256 }}
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          chmod +x sabline
          ./sabline run report.wasm --sha256 "$REPORT_SHA256" --receipt receipt.json \
            --allow io,secret:GITHUB_TOKEN:to=api.github.com --timeout 60 --max-memory-mb 256
      - uses: actions/upload-artifact@v5
        if: always()
        with:
          name: receipt
          path: receipt.json
