name: Latest CLIs

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  conformance:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Move every agent's pin to its latest version
        working-directory: test/agents
        run: |
          node -p 'Object.keys(require("./package.json").dependencies).filter((name) => name !== "node").map((name) => name + "@latest").join("\n")' |
            xargs npm install --save-exact --package-lock-only
          git diff package.json
      - run: npm run test:full -- --project real
