//! Turns described nodes into the objects that the rest of the input does not already have.

use std::collections::BTreeSet;

use unpend_model::{Cluster, Coverage, Key, Kind, Quantity, Resources};

use super::{Described, Figures};
use crate::{
    Wire,
    files::omissions::command_for,
    wire::{
        pod::Pod,
        pod_spec::{Container, Requirements},
        scalar::{Number, ResourceList},
    },
};

/// Remembers what had to be made up, in order to say so.
#[derive(Default)]
pub(in crate::files) struct Additions {
    has_nodes: bool,
    has_sketched_pods: bool,
    has_placeholders: bool,
    without_totals: Vec<String>,
    without_pod_count: Vec<String>,
    without_allocatable: Vec<String>,
}

impl Additions {
    /// No real namespace can have this name.
    const PLACEHOLDERS: &str = "(unlisted)";

    /// The node, the pods of its table, and placeholders that bring the count and the sums up to the node's totals.
    pub fn objects(&mut self, described: &Described, cluster: &Cluster) -> Vec<Wire> {
        let name = &described.node.metadata.name;
        let mut objects = Vec::new();
        let known = cluster.nodes.id(&name.into());
        if known.is_none() {
            self.has_nodes = true;
            objects.push(Wire::Node(Box::new(described.node.clone())));
            self.without_allocatable.extend(described.node.status.allocatable.is_empty().then(|| name.clone()));
        }
        let (mut count, mut sum) = (0, Figures::default());
        for resident in cluster.nodes.named(&name.into()).iter().flat_map(|host| host.residents.iter()) {
            count += 1;
            sum.requests.add(&resident.pod.spec.requests(Default::default()));
            sum.limits.add(&resident.pod.spec.limits());
        }
        let is_new = |row: &&super::Row| cluster.pods.get(&Key::new(&row.namespace, &row.name)).is_none();
        let mut pods = Vec::new();
        for row in described.pods.iter().filter(is_new) {
            sum.requests.add(&row.figures.requests);
            sum.limits.add(&row.figures.limits);
            pods.push((row.namespace.as_str(), row.name.clone(), row.figures.clone()));
        }
        count += pods.len();

        let totals = described.totals.clone().unwrap_or_default();
        let rest =
            Figures { requests: beyond(&totals.requests, &sum.requests), limits: beyond(&totals.limits, &sum.limits) };
        let has_rest = !rest.requests.is_empty() || !rest.limits.is_empty();
        let unlisted = match described.pod_count {
            Some(total) => total.saturating_sub(count),
            None => usize::from(has_rest && pods.is_empty()),
        };
        self.has_placeholders |= unlisted > 0;
        pods.extend((1..=unlisted).map(|n| (Self::PLACEHOLDERS, format!("{name}-{n}"), Figures::default())));
        // The table has no column for storage or devices, so even a whole one leaves a rest for some pod to carry.
        if let Some((.., figures)) = pods.last_mut() {
            figures.requests.add(&rest.requests);
            figures.limits.add(&rest.limits);
        }
        let is_whole = described.pod_count.is_some_and(|total| total <= count);
        self.without_totals.extend((described.totals.is_none() && !is_whole).then(|| name.clone()));
        self.without_pod_count.extend(described.pod_count.is_none().then(|| name.clone()));
        self.has_sketched_pods |= !pods.is_empty();
        objects.extend(pods.into_iter().map(|(namespace, pod_name, figures)| pod(namespace, pod_name, name, &figures)));
        objects
    }

    /// `supplied` are the kinds that the input has.
    pub fn note(&self, supplied: &BTreeSet<Kind>, coverage: &mut Coverage) {
        if self.has_sketched_pods {
            let unlisted =
                if self.has_placeholders { " Pods cut from the table count only through the totals." } else { "" };
            coverage.gaps.insert(format!(
                "`kubectl describe nodes` gives the requests of running pods, but not their labels, affinity, ports, \
                 priorities or owners, nor any Pending pod; add the output of `{}`.{unlisted}",
                command_for(Kind::Pod)
            ));
        }
        let cuts = [
            (&self.without_totals, "`Allocated resources`", "they look emptier than they are"),
            (&self.without_pod_count, "`Non-terminated Pods`", "their free pod slots are not known"),
            (&self.without_allocatable, "`Allocatable`", "their larger `Capacity` stands in for it"),
        ];
        for (nodes, section, effect) in cuts.into_iter().filter(|(nodes, ..)| !nodes.is_empty()) {
            coverage.gaps.insert(format!(
                "The text lacks {section} for {} of the nodes ({} first), so {effect}; paste all of `kubectl describe nodes`.",
                nodes.len(),
                nodes[0]
            ));
        }
        let bearing = [
            Kind::PersistentVolumeClaim,
            Kind::PersistentVolume,
            Kind::StorageClass,
            Kind::PriorityClass,
            Kind::RuntimeClass,
        ];
        for kind in bearing.into_iter().filter(|kind| self.has_nodes && !supplied.contains(kind)) {
            let why = format!("`kubectl describe nodes` does not show them; add the output of `{}`", command_for(kind));
            coverage.unread.entry(kind).or_insert(why);
        }
    }
}

fn beyond(total: &Resources, part: &Resources) -> Resources {
    let rests = total.iter().map(|(resource, all)| (resource.clone(), all - part.get(resource).unwrap_or_default()));
    rests.filter(|(_, rest)| *rest > Quantity::ZERO).collect()
}

fn pod(namespace: &str, name: String, node: &str, figures: &Figures) -> Wire {
    let written = |resources: &Resources| -> ResourceList {
        resources.iter().map(|(name, quantity)| (name.to_string(), Number { text: quantity.plain() })).collect()
    };
    let mut limits = written(&figures.limits);
    limits.retain(|_, limit| limit.text != "0");
    // An explicit zero keeps a limit from being taken as the request.
    let mut requests: ResourceList = limits.keys().map(|name| (name.clone(), Number { text: "0".into() })).collect();
    requests.extend(written(&figures.requests).into_iter().filter(|(_, request)| request.text != "0"));
    let mut pod = Pod::default();
    (pod.metadata.namespace, pod.metadata.name) = (namespace.into(), name);
    pod.spec.node_name = node.into();
    pod.spec.containers = vec![Container { resources: Requirements { requests, limits }, ..Container::default() }];
    pod.status.phase = "Running".into();
    Wire::Pod(Box::new(pod))
}
