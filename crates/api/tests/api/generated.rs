//! The files that are generated from the Rust types. `UNPEND_GENERATE=1` rewrites them.

use std::{env, fs};

use crate::repository;

#[test]
fn the_generated_definitions_are_up_to_date() {
    for crd in unpend_api::definitions() {
        let yaml =
            format!("# Generated from crates/api by `just generate`.\n{}", serde_saphyr::to_string(&crd).unwrap());
        expect_file(&format!("config/crd/{}.yaml", crd.spec.names.plural), &yaml);
    }
}

pub fn expect_file(path: &str, content: &str) {
    let file = repository().join(path);
    if env::var_os("UNPEND_GENERATE").is_some() {
        fs::write(&file, content).expect("the file is writable");
    }
    assert!(fs::read_to_string(file).is_ok_and(|found| found == content), "{path} is out of date: run `just generate`");
}
