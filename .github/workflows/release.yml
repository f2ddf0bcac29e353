name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  checks:
    uses: ./.github/workflows/ci.yml

  # The extension holds native code, so each platform packs its own.
  extension:
    strategy:
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm run vsix
      - uses: actions/upload-artifact@v5
        with:
          name: release-${{ matrix.os }}
          path: "*.vsix"

  package:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: node scripts/release-notes.mjs "$GITHUB_REF_NAME" >notes.md
      - run: npm ci && npm pack
      - run: npm run docs
        env:
          DOCS_BASE: /${{ github.event.repository.name }}/
      - uses: actions/upload-artifact@v5
        with:
          name: release-package
          path: |
            *.tgz
            notes.md
      - uses: actions/upload-pages-artifact@v4
        with:
          path: site/dist

  release:
    needs: [checks, extension, package]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          pattern: release-*
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file notes.md ./*.tgz ./*.vsix
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

  site:
    needs: release
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
