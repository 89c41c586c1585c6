# .github/workflows/passwatch.yml: fails a pull request that makes a pass slower.
# The repository needs a passwatch.yaml with `repository: .`.
name: passwatch
on: [pull_request, merge_group]
permissions:
  contents: read
env:
  # Put the address of passwatch here. A fork's pull request would not get a repository's variable.
  PASSWATCH_SOURCE: https://git.example.org/passwatch.git
jobs:
  passwatch:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Build passwatch
        run: |
          git clone --depth 1 "$PASSWATCH_SOURCE" "$RUNNER_TEMP/passwatch"
          "$RUNNER_TEMP/passwatch/deploy/setup.sh"
          echo "$RUNNER_TEMP/passwatch/build" >> "$GITHUB_PATH"
      - name: Judge the merge
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
          HEAD: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
        run: |
          passwatch compare "$BASE" "$HEAD" --annotations --markdown "$GITHUB_STEP_SUMMARY"
