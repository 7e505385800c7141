# The everyday tasks. Each is a cargo command or two, so just itself is optional.

set positional-arguments

_list:
    @just --list --unsorted

# Run every test, those on the real control plane included
test *args:
    cargo test --workspace "$@"

# Check the formatting and run clippy
lint:
    cargo fmt --all --check
    cargo clippy --workspace --all-targets -- -D warnings

# Rewrite the CRDs and the manifests that derive from the chart
generate:
    UNPEND_GENERATE=1 cargo test --workspace generated

# Show the operator at work on a real control plane; --keep leaves it up
demo *args:
    cargo demo "$@"

# Play cases of e2e/cases on the real control plane and save their dumps
record *cases:
    cargo lab record "$@"

# Try the verified remedies of generated stuck workloads on the real scheduler
remedies *args:
    cargo lab remedies "$@"

# Compare the simulator with the real scheduler: 20,000 pods on 1.34, and 2,000 on each older release
differential *args:
    cargo lab differential "$@"

# Measure kube-scheduler and unpend side by side, for example with --nodes 500
bench *args: _release
    cargo lab bench "$@"

# Time every command on clusters of several shapes and sizes
wide *args: _release
    cargo lab wide "$@"

_release:
    cargo build --release --package unpend
