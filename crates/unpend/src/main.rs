//! The `unpend` binary, which kubectl runs as a plugin when it is linked as `kubectl-unpend`.

fn main() -> std::process::ExitCode {
    unpend::main()
}
