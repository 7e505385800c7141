//! Holds a diagnosis to a case's labels.

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::{
    Expected,
    objects::{each, text},
};

impl Expected {
    /// Fails, with every shortfall, unless the List that `diagnose` printed meets the labels.
    pub fn judge(&self, list: &Value) -> Result<()> {
        let status = &self.workload.diagnosis(list)?["status"];
        let mut faults = Vec::new();
        let mut one_of = |what: &str, wanted: &[String], found: &[String]| {
            if !wanted.is_empty() && !found.iter().any(|found| wanted.contains(found)) {
                faults.push(format!("{what} is {found:?}, not one of {wanted:?}"));
            }
        };
        let culprits = each(&status["rootCause"]["culprits"]);
        let culprits: Vec<_> = culprits.map(|it| format!("{}/{}", text(&it["kind"]), text(&it["name"]))).collect();
        one_of("the reason", &self.reasons, &[text(&status["rootCause"]["reason"]).into()]);
        one_of("the state", self.state.as_slice(), &[text(&status["state"]).into()]);
        one_of("preemption", &self.preemption, &[text(&status["preemption"]["verdict"]).into()]);
        one_of("the culprit", &self.culprits, &culprits);

        // The scheduler's own message is only quoted, and the figures by zone name everything, so neither counts.
        let said = ["rootCause", "blockers", "preemption", "remedies"].map(|part| words(&status[part])).join("\n");
        for mention in &self.mentions {
            if !mention.split('|').any(|word| said.to_lowercase().contains(&word.to_lowercase())) {
                faults.push(format!("it does not mention {mention:?}"));
            }
        }
        for banned in self.never_tolerate.iter().chain(&self.never_in_commands) {
            faults.extend(commands(status).filter(|it| it.contains(banned)).map(|it| format!("{banned} is in `{it}`")));
        }
        if self.fixable && commands(status).next().is_none() {
            faults.push("no remedy has a command".into());
        }
        ensure!(faults.is_empty(), "{}\n    It said: {}", faults.join("; "), status["rootCause"]["message"]);
        Ok(())
    }
}

/// The commands of a diagnosis's status or an audit's finding, best first.
pub fn commands(status: &Value) -> impl Iterator<Item = &str> {
    each(&status["remedies"]).filter_map(|remedy| remedy["command"].as_str())
}

/// Every string in a value, without the field names.
fn words(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(words).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) => fields.values().map(words).collect::<Vec<_>>().join("\n"),
        _ => String::new(),
    }
}
