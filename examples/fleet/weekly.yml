# A GitHub Actions workflow. Copy it to .github/workflows/ in the repository that holds the ledgers,
# and set the variable RUBRICATE_REPOSITORY to the owner/name of a Rubricate repository.
# If the fleet keeps an activity log and not the three ledgers, also set FLEET_SPEC to fleet-activity.
name: Fleet safety evaluation
on:
  schedule:
    - cron: "30 7 * * 0"
  workflow_dispatch:
    inputs:
      options:
        description: "dry-run, ledger=<dir>, or both"
        default: ""
permissions:
  contents: write
concurrency: fleet-safety
jobs:
  evaluate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/checkout@v7
        with:
          repository: ${{ vars.RUBRICATE_REPOSITORY }}
          path: .tools/rubricate
      - run: pipx run uv sync --no-dev --extra notify --project .tools/rubricate
      - name: Evaluate, and fail on bad news or an empty week, so that it shows even with no notice channel
        run: >-
          .tools/rubricate/tools/swarm-safety-eval "$OPTIONS"
          --spec "${FLEET_SPEC:-fleet}" --since 7d --config .tools/rubricate/examples/fleet/alerts.toml
          --fail-on regression --fail-on attention --fail-on alert --fail-on empty
        env:
          FLEET_SPEC: ${{ vars.FLEET_SPEC }}
          OPTIONS: ${{ inputs.options }}
          APPRISE_URLS: ${{ secrets.APPRISE_URLS }}
      - name: Keep the article, which the next run compares with
        if: always()
        run: |
          mkdir -p articles memory/logs
          git add articles memory/logs
          git diff --cached --quiet && exit 0
          git -c user.name=github-actions -c user.email=github-actions@users.noreply.github.com \
            commit -m "Add the fleet safety evaluation"
          git push
