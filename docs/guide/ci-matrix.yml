# The deep tier as a GitHub Actions matrix. Copy it to .github/workflows.
name: deep verification
on: workflow_dispatch

jobs:
  # One binary serves every shard, as `jobtree merge` refuses a mixture.
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: cargo build --locked --release
      - uses: actions/upload-artifact@v4
        with: { name: binary, path: target/release/jobtree }

  shard:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix: { shard: [1, 2, 3, 4, 5, 6, 7, 8] }
    steps:
      - uses: actions/download-artifact@v4
        with: { name: binary }
      - run: |
          chmod +x jobtree
          ./jobtree verify --deep --shard ${{ matrix.shard }}/${{ strategy.job-total }} --json > ${{ matrix.shard }}.json
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ matrix.shard }}.json

  merge:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with: { merge-multiple: true }
      - run: |
          chmod +x jobtree
          ./jobtree merge *.json
