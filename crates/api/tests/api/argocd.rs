//! Runs the Argo CD health script as Argo CD does: Lua 5.1 with no `string` and no `math`.

use std::fs;
use std::path::Path;

use mlua::{Lua, LuaOptions, LuaSerdeExt, StdLib};
use serde_json::{Value, json};
use unpend_api::{DiagnosisStatus, RootCause, SchedulingDiagnosis, State, WorkloadRef};

use crate::repository;

fn health(script: &Path, object: &Value) -> Value {
    let lua = Lua::new_with(StdLib::PACKAGE | StdLib::TABLE, LuaOptions::default()).expect("Lua starts");
    lua.globals().set("obj", lua.to_value(object).expect("JSON is a Lua value")).expect("obj can be set");
    lua.from_value(lua.load(script).eval().expect("the script runs")).expect("the script returns a table")
}

fn yaml(path: &Path) -> Value {
    serde_saphyr::from_str(&fs::read_to_string(path).expect("the file exists")).expect("the file is YAML")
}

#[test]
fn each_kind_passes_its_tests_in_the_upstream_layout() {
    for crd in unpend_api::definitions() {
        let folder = repository().join("config/argocd/resource_customizations/unpend.dev").join(crd.spec.names.kind);
        let tests = yaml(&folder.join("health_test.yaml"));
        let tests = tests["tests"].as_array().unwrap();
        assert_eq!(tests.len(), fs::read_dir(folder.join("testdata")).unwrap().count());
        for test in tests {
            let object = yaml(&folder.join(test["inputPath"].as_str().unwrap()));
            assert_eq!(health(&folder.join("health.lua"), &object), test["healthStatus"], "{test}");
        }
    }
}

#[test]
fn the_script_understands_what_the_rust_types_write() {
    for (state, expected) in [(State::Blocked, "Degraded"), (State::Waiting, "Progressing")] {
        let root_cause = RootCause { message: "No node has room.".into(), ..RootCause::default() };
        let mut status = DiagnosisStatus { state, root_cause, ..DiagnosisStatus::default() };
        status.finish();
        let mut diagnosis = SchedulingDiagnosis::of("shop", WorkloadRef::default(), status);
        diagnosis.metadata.generation = Some(1);
        let found = health(&repository().join("config/argocd/health.lua"), &json!(diagnosis));
        assert_eq!(found, json!({"status": expected, "message": "No node has room."}));
    }
}
