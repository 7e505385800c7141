//! Every test that needs the real control plane or the real binary. One program, so that it is linked once.

mod cases;
mod devices;
mod differential;
mod harness;
mod operator;
mod predictions;
mod protobuf;
mod remedies;
mod saved;

use unpend_e2e::Unpend;

/// The product, as built from this checkout.
fn unpend() -> Unpend {
    Unpend::at(env!("CARGO_BIN_EXE_lab"))
}
