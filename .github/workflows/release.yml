# A tag such as v0.1.0 makes a GitHub release with the package, the chart and the image (linux/amd64).
# To push the image too, set the variable IMAGE_REPOSITORY to HOST/NAME, and the secrets REGISTRY_USER and REGISTRY_PASSWORD.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # What is released is built from no cache.
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - run: .github/check-version "$GITHUB_REF_NAME"
      - run: npm ci --ignore-scripts
      - name: Build the package, the chart and the image
        env:
          REPOSITORY: ${{ vars.IMAGE_REPOSITORY }}
        run: |
          version=${GITHUB_REF_NAME#v}
          out="$RUNNER_TEMP/release"
          mkdir "$out"

          [[ -z $REPOSITORY ]] || yq --inplace '.image.repository = strenv(REPOSITORY)' deploy/helm/values.yaml
          # Helm gives the chart the same file name as npm gives the package.
          helm lint --strict deploy/helm
          helm package deploy/helm --destination "$out"
          mv "$out/toolbus-$version.tgz" "$out/toolbus-chart-$version.tgz"

          npm pack --pack-destination "$out"

          docker build --file deploy/Dockerfile --tag "toolbus:$version" .
          test "$(docker run --rm "toolbus:$version" --version)" = "$version"
          docker save "toolbus:$version" | gzip >"$out/toolbus-image-$version.tar.gz"

          cd "$out"
          sha256sum toolbus-* >SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: ${{ runner.temp }}/release
          if-no-files-found: error
          retention-days: 7

  checks:
    needs: build
    uses: ./.github/workflows/ci.yml

  # The only job that may write. It runs none of the repository's code.
  publish:
    needs: checks
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
      - name: Push the image
        if: vars.IMAGE_REPOSITORY != ''
        env:
          REPOSITORY: ${{ vars.IMAGE_REPOSITORY }}
          REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          version=${GITHUB_REF_NAME#v}
          docker login "${REPOSITORY%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_PASSWORD"
          docker load --input "toolbus-image-$version.tar.gz"
          docker tag "toolbus:$version" "$REPOSITORY:$version"
          docker push "$REPOSITORY:$version"
      - name: Make the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes --prerelease="$PRERELEASE" toolbus-* SHA256SUMS
