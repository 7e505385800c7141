FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# Linked statically, so that the image needs nothing else. In such a binary, the getrandom crate must be told that
# the system call exists, or it looks for /dev/urandom.
ENV RUSTFLAGS='--cfg=getrandom_backend="linux_getrandom"'
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target,sharing=locked \
    cargo rustc --locked --release --package unpend --bin unpend -- -C target-feature=+crt-static \
    && cp target/release/unpend /unpend

FROM scratch
LABEL org.opencontainers.image.title="unpend" \
      org.opencontainers.image.description="Says why a Kubernetes pod is Pending, and what will fix it" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /unpend /src/LICENSE /
USER 65532:65532
ENTRYPOINT ["/unpend"]
CMD ["controller", "--listen=0.0.0.0:8080"]
