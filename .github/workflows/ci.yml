name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  checks:
    name: All checks, on Node 24
    # It comes with Docker, kind, kubectl, Helm, Python, Chrome and ShellCheck.
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      TEST_KUBE_CONTEXT: kind-kind
      TEST_LOAD_IMAGE: kind load docker-image
    steps:
      - uses: actions/checkout@v5
        with:
          # The compatibility test builds an earlier release.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      # For actionlint, and for the versions of nats-server that the tests build.
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - name: Install what .ci/run would otherwise look for beside the clone
        run: |
          bin="$RUNNER_TEMP/bin"
          mkdir "$bin"
          echo "$bin" >>"$GITHUB_PATH"

          GOBIN="$bin" go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12

          prometheus=$(docker create "$(grep -o 'prom/prometheus:.*' docker-compose.yml)")
          docker cp "$prometheus:/bin/promtool" "$bin/"
          docker rm --volumes "$prometheus"

          # Ubuntu's own Chromium is a snap.
          command -v chromium || ln -s "$(command -v google-chrome)" "$bin/chromium"
          sudo apt-get update -qq
          sudo apt-get install -qq --no-install-recommends fonts-noto-cjk
      - run: kind create cluster --wait 5m
      - run: .ci/run
      - name: What is left for a release
        if: startsWith(github.ref, 'refs/tags/')
        run: npm run test:install && npm run test:kubernetes

  oldest:
    name: Tests, on the oldest Node and the oldest NATS
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: "20.19"
          cache: npm
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: npm ci --ignore-scripts
      - run: npm test
      - run: npm run test:oldest-nats
