//! Tests of the resources and of the files that describe them.

mod argocd;
mod bounds;
mod generated;

use std::path::{Path, PathBuf};

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}
