//! The files that are generated from another source. `UNPEND_GENERATE=1` rewrites them.

use std::{env, fs};

use crate::repository;

#[test]
fn the_generated_definitions_are_up_to_date() {
    for crd in unpend_api::definitions() {
        let yaml =
            format!("# Generated from crates/api by `just generate`.\n{}", serde_saphyr::to_string(&crd).unwrap());
        expect_file(&format!("config/crd/{}.yaml", crd.spec.names.plural), &yaml);
        // A chart cannot read files outside its own folder.
        expect_file(&format!("charts/unpend/files/crds/{}.yaml", crd.spec.names.plural), &yaml);
    }
}

#[test]
fn the_generated_copies_of_the_health_script_are_up_to_date() {
    let script = fs::read_to_string(repository().join("config/argocd/health.lua")).unwrap();
    let mut patch = "# Generated from health.lua by `just generate`.\n\
        apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: argocd-cm\ndata:\n"
        .to_owned();
    for kind in unpend_api::definitions().map(|crd| crd.spec.names.kind) {
        expect_file(&format!("config/argocd/resource_customizations/unpend.dev/{kind}/health.lua"), &script);
        patch += &format!("  resource.customizations.health.unpend.dev_{kind}: |\n");
        patch.extend(script.lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n"));
    }
    expect_file("config/argocd/argocd-cm-patch.yaml", &patch);
}

fn expect_file(path: &str, content: &str) {
    let file = repository().join(path);
    if env::var_os("UNPEND_GENERATE").is_some() {
        fs::write(&file, content).expect("the file is writable");
    }
    assert!(fs::read_to_string(file).is_ok_and(|found| found == content), "{path} is out of date: run `just generate`");
}
