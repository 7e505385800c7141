# A tag such as v0.1.0 publishes the image, the chart, and the plugin's archives with their krew manifest.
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
  version:
    runs-on: ubuntu-24.04
    outputs:
      version: ${{ steps.read.outputs.version }}
      registry: ${{ steps.read.outputs.registry }}
    steps:
      - uses: actions/checkout@v4
      - id: read
        name: Check that the tag, the crates and the chart agree
        run: |
          version=${GITHUB_REF_NAME#v}
          grep -Fx "version = \"$version\"" Cargo.toml
          grep -Fx "version: $version" charts/unpend/Chart.yaml
          grep -Fx "appVersion: $version" charts/unpend/Chart.yaml
          echo "version=$version" >> "$GITHUB_OUTPUT"
          echo "registry=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" >> "$GITHUB_OUTPUT"

  archive:
    needs: version
    strategy:
      matrix:
        include:
          - {platform: linux-amd64, runner: ubuntu-24.04, flags: -Ctarget-feature=+crt-static}
          - {platform: linux-arm64, runner: ubuntu-24.04-arm, flags: -Ctarget-feature=+crt-static}
          - {platform: darwin-amd64, runner: macos-15-intel, flags: ""}
          - {platform: darwin-arm64, runner: macos-15, flags: ""}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: |
          rustup default 1.95
          cargo rustc --locked --release --package unpend --bin unpend -- ${{ matrix.flags }}
          tar -czf unpend-${{ matrix.platform }}.tar.gz LICENSE -C target/release unpend
      - uses: actions/upload-artifact@v4
        with:
          name: archive-${{ matrix.platform }}
          path: unpend-*.tar.gz

  image:
    needs: version
    permissions:
      contents: read
      packages: write
    strategy:
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    env:
      GH_TOKEN: ${{ github.token }}
      IMAGE: ${{ needs.version.outputs.registry }}/unpend:${{ needs.version.outputs.version }}-${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v4
      - run: |
          docker build --tag "$IMAGE" .
          docker run --rm "$IMAGE" --version
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker push "$IMAGE"

  publish:
    needs: [version, archive, image]
    permissions:
      contents: write
      packages: write
    runs-on: ubuntu-24.04
    env:
      GH_TOKEN: ${{ github.token }}
      REGISTRY: ${{ needs.version.outputs.registry }}
      VERSION: ${{ needs.version.outputs.version }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {pattern: archive-*, path: dist, merge-multiple: true}
      - name: Join the images, and push the chart
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker buildx imagetools create --tag "$REGISTRY/unpend:$VERSION" "$REGISTRY/unpend:$VERSION"-{amd64,arm64}
          sed -i "s|^  repository: unpend$|  repository: $REGISTRY/unpend|; /No image is published/d" charts/unpend/values.yaml
          helm package charts/unpend --destination dist
          helm push "dist/unpend-$VERSION.tgz" "oci://$REGISTRY/charts"
      - name: Publish the archives
        run: |
          .github/krew-manifest "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$GITHUB_REF_NAME" dist > dist/unpend.yaml
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
