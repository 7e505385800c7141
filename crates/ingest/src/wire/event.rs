//! Core events.

use unpend_model::{self as model, Key, Sym};

use super::{
    Converted,
    meta::{ObjectMeta, Reference},
    scalar::Time,
};

wire! {
    struct Event {
        metadata: ObjectMeta,
        involved_object: Reference,
        reason: String,
        message: String,
        source: Source,
        reporting_component: String,
        last_timestamp: Option<Time>,
        event_time: Option<Time>,
        series: Series,
    }

    struct Source {
        component: String,
    }

    struct Series {
        last_observed_time: Option<Time>,
    }
}

impl Event {
    /// Others may quote a probe's output or a command, and tell a diagnosis nothing.
    pub fn is_evidence(&self) -> bool {
        model::Event::REASONS.contains(&self.reason.as_str())
    }

    pub(super) fn convert(&self, key: Key) -> Converted<model::Event> {
        let seen = self.series.last_observed_time.or(self.last_timestamp).or(self.event_time);
        let source = if self.source.component.is_empty() { &self.reporting_component } else { &self.source.component };
        Ok(model::Event {
            key,
            about: self.involved_object.convert(),
            reason: Sym::from(&self.reason),
            message: Sym::from(&self.message),
            source: source.into(),
            last_seen: seen.map_or(self.metadata.created(), Into::into),
        })
    }
}
