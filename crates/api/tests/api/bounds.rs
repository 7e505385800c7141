//! A finished status fits its schema and 16 KiB, whatever went in.

use serde_json::{Value, json};
use unpend_api::{DiagnosisStatus, Remedy, SchedulingDiagnosis, State, WorkloadRef, Zone};

fn status_schema() -> Value {
    let [crd, _] = unpend_api::definitions();
    json!(crd)["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"].take()
}

/// A value with every field of `schema` set, every string `text` and every list `items` long.
fn filled(schema: &Value, text: &str, items: usize) -> Value {
    match schema["type"].as_str() {
        _ if schema["enum"].is_array() => schema["enum"][0].clone(),
        _ if schema["format"] == "date-time" => json!("2026-01-01T00:00:00Z"),
        Some("string") => json!(text),
        Some("integer") => json!(i32::MAX),
        Some("boolean") => json!(true),
        Some("array") => json!(vec![filled(&schema["items"], text, items); items]),
        _ => match schema["properties"].as_object() {
            Some(fields) => fields.iter().map(|(name, field)| (name.clone(), filled(field, text, items))).collect(),
            None => (0..items).map(|i| (format!("{i}{text}"), json!("1"))).collect(),
        },
    }
}

fn assert_within(schema: &Value, value: &Value, path: &str) {
    let (size, bound) = match value {
        _ if schema["enum"].is_array() || schema["format"] == "date-time" => return,
        Value::String(text) => (text.chars().count(), "maxLength"),
        Value::Array(items) => {
            items.iter().for_each(|item| assert_within(&schema["items"], item, path));
            (items.len(), "maxItems")
        }
        Value::Object(fields) if schema["properties"].is_object() => {
            return fields.iter().for_each(|(name, field)| assert_within(&schema["properties"][name], field, name));
        }
        Value::Object(entries) => (entries.len(), "maxProperties"),
        _ => return,
    };
    assert!(schema[bound].as_u64().is_some_and(|bound| size as u64 <= bound), "{path}: {size} against {schema}");
}

#[test]
fn any_status_is_cut_to_its_schema_and_to_16_kib() {
    let schema = status_schema();
    for unit in ["x", "é", "<", "\u{1}"] {
        for (length, items) in [(1, 30), (20, 30), (47, 30), (240, 1), (240, 30), (1000, 2), (5000, 1), (5000, 21)] {
            let mut status: DiagnosisStatus =
                serde_json::from_value(filled(&schema, &unit.repeat(length), items)).unwrap();
            status.finish();
            assert_within(&schema, &json!(status), "status");
            assert!(items < 21 || status.omitted.iter().any(|note| note.starts_with("zones: ")));
            let workload = WorkloadRef { api_version: "v1".into(), kind: "Pod".into(), name: "p".repeat(253) };
            let stored = json!(SchedulingDiagnosis::of("shop", workload, status)).to_string().replace('<', "\\u003c");
            assert!(stored.len() < 13 * 1024, "{unit:?} x {length} x {items}: {} bytes", stored.len());
        }
    }
}

#[test]
fn a_command_that_is_too_long_is_dropped_and_not_cut() {
    let remedy = Remedy { command: Some("x".repeat(5000)), patch: Some("a: b".into()), ..Remedy::default() };
    let mut status = DiagnosisStatus { remedies: vec![remedy], ..DiagnosisStatus::default() };
    status.finish();
    assert_eq!(status.remedies, [Remedy { patch: Some("a: b".into()), ..Remedy::default() }]);
    assert_eq!(status.omitted, ["commands: 1 left out"]);
}

#[test]
fn a_small_status_gains_its_headroom_line_and_one_true_condition() {
    for (state, expected) in [(State::Blocked, "Stalled"), (State::Waiting, "Reconciling")] {
        let zone = |name: &str, room_for| Zone { name: name.into(), room_for, ..Zone::default() };
        let mut status = DiagnosisStatus { state, zones: vec![zone("za", 0), zone("zb", 4)], ..Default::default() };
        status.finish();
        assert_eq!(status.headroom, "za=0, zb=4");
        assert!(status.omitted.is_empty());
        let true_ones: Vec<_> = status.conditions.iter().filter(|c| c.status == "True").map(|c| &c.type_).collect();
        assert_eq!(true_ones, [expected]);
    }
}
