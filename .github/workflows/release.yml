name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  cli:
    strategy:
      matrix:
        # The oldest images, so that the binaries need an old C library.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-14]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: |
          rustup update stable
          cargo +stable build --release --locked --bin tfwarden
          cp LICENSE target/release/
          tar -czf "tfwarden-$(uname -s)-$(uname -m).tar.gz" -C target/release tfwarden LICENSE
      - uses: actions/upload-artifact@v4
        with:
          name: cli-${{ matrix.os }}
          path: tfwarden-*.tar.gz

  functions:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: |
          rustup update stable
          source scripts/environment
          for function in state-mcp plan-review; do
            cargo lambda build --release --locked --x86-64 --bin "$function"
            zip --junk-paths "$function.zip" "target/lambda/$function/bootstrap"
          done
      - uses: actions/upload-artifact@v4
        with:
          name: functions
          path: "*.zip"

  publish:
    needs: [cli, functions]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: |
          sha256sum -- *.tar.gz *.zip > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes -- *.tar.gz *.zip SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
