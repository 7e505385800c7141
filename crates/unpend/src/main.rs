//! The `unpend` binary, which kubectl runs as a plugin when it is linked as `kubectl-unpend`.

/// Reading a cluster is mostly small allocations, which cost the system allocator a quarter of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    unpend::main()
}
