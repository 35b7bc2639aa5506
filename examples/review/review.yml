# A GitHub Actions workflow that has an agent review each pull request. To swap the agent, change
# its package, its key and the word after -a. It expects the packed reins and review.json in .github/review/.
name: Review
on: pull_request
permissions:
  contents: read
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install reins and the agent
        # From the base branch, so that a pull request can change neither the tool nor the schema.
        run: |
          git archive "origin/$GITHUB_BASE_REF:.github/review" | tar -x -C "$RUNNER_TEMP"
          cd "$RUNNER_TEMP" && npm install -g ./reins-*.tgz @anthropic-ai/claude-code@2.1.358
      - name: Install the sandbox
        # It lets the reviewer run the pull request's tests, which then see neither the key nor the network.
        run: |
          sudo apt-get update
          sudo apt-get install -y bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Review
        shell: bash
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          git diff "origin/$GITHUB_BASE_REF...HEAD" | reins ask -a claude --read-only --sandbox --schema "$RUNNER_TEMP/review.json" --max-cost 1 --timeout 900 --prompt-from-stdin "Review this diff" > "$RUNNER_TEMP/verdict.json"
          node -e 'const review = require(process.argv[1]); console.log(review); process.exit(review.verdict === "pass" ? 0 : 1)' "$RUNNER_TEMP/verdict.json"
