//! The answer of `diagnose` and `check`, in each of its forms.

use std::{cmp::Reverse, sync::Arc};

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;
use unpend_api::{DiagnosisStatus, SchedulingDiagnosis, WorkloadRef};
use unpend_diagnose::{Caveats, Settings, explain};
use unpend_model::{Cluster, Owner, Pod, Sym};

use crate::{
    Outcome,
    args::Common,
    html,
    node_groups::NodeGroup,
    output, parallel,
    text::{self, count},
};

/// Diagnoses, of the cluster as it is or as it would be.
pub struct Report<'a> {
    title: &'static str,
    list: List,
    /// For each item, a pod of it and the cluster in which that pod is stuck.
    samples: Vec<Option<(&'a Cluster, &'a Arc<Pod>)>>,
    /// For people only.
    pub remarks: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct List {
    api_version: &'static str,
    kind: &'static str,
    items: Vec<SchedulingDiagnosis>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_started: Vec<NotStarted>,
    #[serde(flatten)]
    caveats: Caveats,
}

#[derive(Serialize)]
struct NotStarted {
    pod: String,
    message: String,
}

impl<'a> Report<'a> {
    /// Each grid puts a pod to every node in words, which costs far more than its diagnosis.
    const MOST_GRIDS: usize = 50;

    pub fn new(title: &'static str) -> Self {
        let list = List {
            api_version: "v1",
            kind: "List",
            items: Vec::new(),
            not_started: Vec::new(),
            caveats: Caveats::default(),
        };
        Self { title, list, samples: Vec::new(), remarks: Vec::new() }
    }

    pub fn add(
        &mut self,
        namespace: &Sym,
        workload: &Owner,
        status: DiagnosisStatus,
        sample: Option<(&'a Cluster, &'a Arc<Pod>)>,
    ) {
        let [api_version, kind, name] = [&workload.api_version, &workload.kind, &workload.name].map(Sym::to_string);
        self.list.items.push(SchedulingDiagnosis::of(namespace, WorkloadRef { api_version, kind, name }, status));
        self.samples.push(sample);
    }

    /// For a pod that has a node but is still Pending.
    pub fn add_not_started(&mut self, pod: &Pod, message: String) {
        self.list.not_started.push(NotStarted { pod: pod.key.to_string(), message });
    }

    pub fn qualify(&mut self, caveats: Caveats) {
        self.list.caveats = caveats;
    }

    pub fn is_empty(&self) -> bool {
        self.list.items.is_empty() && self.list.not_started.is_empty()
    }

    /// Those that someone must act on come first, the largest first.
    pub fn print(mut self, common: &Common, settings: &Settings) -> Result<Outcome> {
        let urgency = |item: &SchedulingDiagnosis| {
            item.status.as_ref().map(|status| (status.state, Reverse(status.pending_pods)))
        };
        let ranked = self.list.items.into_iter().zip(self.samples).sorted_by_key(|(item, _)| urgency(item));
        (self.list.items, self.samples) = ranked.unzip();
        let Self { title, list, samples, remarks } = &self;
        let mut remarks = remarks.clone();
        remarks.extend(list.not_started.iter().take(10).map(|pod| pod.message.clone()));
        if list.not_started.len() > 10 {
            remarks.push(format!("The same goes for {}.", count(list.not_started.len() - 10, "more pod")));
        }
        let as_text = |page: &mut text::Page| {
            remarks.iter().for_each(|remark| page.say(remark));
            text::diagnosis::write(page, &list.items);
            page.caveats(&list.caveats);
        };
        let as_html = || {
            let grids = parallel::map(&samples[..samples.len().min(Self::MOST_GRIDS)], |sample| {
                sample.map_or(Vec::new(), |(cluster, pod)| NodeGroup::for_grid(&explain(cluster, pod, settings).nodes))
            });
            html::diagnosis::page(title, &list.items, &grids, &remarks, &list.caveats)
        };
        output::print(common.output, list, as_text, as_html)?;
        Ok(Outcome::found_if(!self.is_empty()))
    }
}
