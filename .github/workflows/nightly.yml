name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  at-length:
    name: ${{ matrix.script }} ${{ matrix.seeds }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { script: simulate, seeds: 1-25000 }
          - { script: simulate, seeds: 25001-50000 }
          - { script: simulate, seeds: 50001-75000 }
          - { script: simulate, seeds: 75001-100000 }
          - { script: kills }
          - { script: soak }
          - { script: fuzz }
          - { script: "test:live" }
    runs-on: ubuntu-latest
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: npm ci
      - run: npm run "$SCRIPT"
        env:
          SCRIPT: ${{ matrix.script }}
          SEEDS: ${{ matrix.seeds }}
