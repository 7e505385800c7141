//! The Event that tells a workload that its cause has changed.

use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use kube::core::ObjectMeta;
use unpend_api::{State, shorten};
use unpend_model::Key;

use crate::findings::{Answer, Finding};

/// Anyone in the namespace may read Events, so it carries only the public message.
pub(super) fn about(finding: &Finding, answer: &Answer, diagnosis: &Key) -> Event {
    let (workload, status) = (&finding.workload, &answer.diagnosis.status);
    let now = Timestamp::now();
    let mut message = answer.diagnosis.public_message.clone();
    shorten(&mut message, 700);
    // Named here and not by the server, so that a retry cannot make a second one.
    let stem: String = diagnosis.name.chars().take(200).collect();
    let name = format!("{}.{:x}", stem.trim_end_matches(['-', '.']), now.as_nanosecond());
    Event {
        metadata: ObjectMeta {
            name: Some(name),
            namespace: Some(finding.namespace.to_string()),
            ..ObjectMeta::default()
        },
        involved_object: ObjectReference {
            api_version: Some(workload.api_version.to_string()),
            kind: Some(workload.kind.to_string()),
            namespace: Some(finding.namespace.to_string()),
            name: Some(workload.name.to_string()),
            uid: Some(workload.uid.to_string()),
            ..ObjectReference::default()
        },
        type_: Some(if status.state == State::Waiting { "Normal" } else { "Warning" }.to_owned()),
        reason: Some(status.root_cause.reason.to_string()),
        message: Some(format!("{message} [kubectl describe sdiag {}]", diagnosis.name)),
        source: Some(EventSource { component: Some("unpend".to_owned()), host: None }),
        reporting_component: Some("unpend".to_owned()),
        first_timestamp: Some(Time(now)),
        last_timestamp: Some(Time(now)),
        count: Some(1),
        ..Event::default()
    }
}
