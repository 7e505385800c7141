//! The CustomResourceDefinitions, as they are installed.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceDefinition, JSON, JSONSchemaProps, JSONSchemaPropsOrArray,
};
use kube::CustomResourceExt;
use serde_json::json;

use crate::{SchedulingCheck, SchedulingDiagnosis};

/// The definitions of SchedulingDiagnosis and SchedulingCheck.
pub fn definitions() -> [CustomResourceDefinition; 2] {
    [SchedulingDiagnosis::crd(), SchedulingCheck::crd()].map(|mut crd| {
        // The API server drops empty lists, which would leave the definition OutOfSync in Argo CD.
        crd.spec.names.categories.take_if(|list| list.is_empty());
        for version in &mut crd.spec.versions {
            version.selectable_fields.take_if(|list| list.is_empty());
            if let Some(root) = version.schema.as_mut().and_then(|schema| schema.open_api_v3_schema.as_mut()) {
                adjust(root);
            }
        }
        crd
    })
}

fn adjust(root: &mut JSONSchemaProps) {
    visit(root, &|schema| {
        schema.nullable = None;
        // Kubernetes knows no unsigned formats, and `kubectl explain` wraps lines itself.
        schema.format.take_if(|format| format.starts_with("uint"));
        schema.description = schema.description.take().map(|text| text.replace('\n', " "));
    });
    for (name, schema) in root.properties.iter_mut().flatten() {
        if name == "status" {
            // Rust's defaults are for reading. Stored, they would be an answer that nobody gave.
            visit(schema, &|schema| schema.default = None);
            // kstatus passes an object that has no status.
            schema.default = Some(JSON(json!({"observedGeneration": -1})));
        } else if name == "spec" && schema.required.is_none() {
            schema.default = Some(JSON(json!({})));
            root.required = None;
        }
    }
}

fn visit(schema: &mut JSONSchemaProps, change: &dyn Fn(&mut JSONSchemaProps)) {
    change(schema);
    for (_, property) in schema.properties.iter_mut().flatten() {
        visit(property, change);
    }
    if let Some(JSONSchemaPropsOrArray::Schema(items)) = &mut schema.items {
        visit(items, change);
    }
}
