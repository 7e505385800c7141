//! The one place that decides whether an object of another namespace may be named.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use unpend_api::Culprit;
use unpend_model::{Cluster, Key, Owner, Pod, Sym};

use crate::{Audience, words};

/// How many pods are looked up to name the workloads behind them.
pub const SAMPLE: usize = 100;

#[derive(Clone)]
pub struct Disclosure {
    audience: Audience,
    home: Sym,
}

impl Disclosure {
    pub fn new(audience: Audience, home: &Sym) -> Self {
        Self { audience, home: home.clone() }
    }

    /// Whether anything that is written in an object of this namespace may be repeated. Empty is cluster-wide.
    pub fn shows(&self, namespace: &Sym) -> bool {
        self.audience == Audience::Everything || namespace.is_empty() || *namespace == self.home
    }

    /// "web" at home, and "other/web" elsewhere.
    pub fn name(&self, key: &Key) -> Option<String> {
        let plain = key.namespace == self.home;
        self.shows(&key.namespace).then(|| if plain { key.name.to_string() } else { key.to_string() })
    }

    /// "Deployment other/web", or "a workload in another namespace".
    pub fn workload(&self, namespace: &Sym, owner: &Owner) -> String {
        match self.name(&Key::new(namespace.clone(), owner.name.clone())) {
            Some(name) => format!("{} {name}", if owner.kind == "Pod" { "pod" } else { &owner.kind }),
            None => "a workload in another namespace".into(),
        }
    }

    /// "pod a", "pods a and b", "pod a and 2 pods in other namespaces".
    pub fn pods<'a>(&self, pods: impl IntoIterator<Item = &'a Arc<Pod>>) -> String {
        let names = pods.into_iter().map(|pod| self.name(&pod.key)).collect_vec();
        let named = names.iter().flatten().collect_vec();
        let shown = (!named.is_empty())
            .then(|| format!("{} {}", words::agree(named.len(), "pod", "pods"), words::some(&named)));
        words::all(shown.into_iter().chain(withheld(names.len() - named.len(), "pod")))
    }

    /// The workloads behind some pods, the one with the most first. [`SAMPLE`] pods or more are taken to be only some
    /// of those meant, so their owners are not counted.
    pub fn owners<'a>(&self, cluster: &Cluster, pods: impl IntoIterator<Item = &'a Arc<Pod>>) -> String {
        let pods = pods.into_iter().take(SAMPLE).collect_vec();
        let is_sample = pods.len() == SAMPLE;
        let (shown, hidden): (Vec<_>, Vec<_>) =
            owners_of(cluster, pods).into_iter().partition(|(ns, ..)| self.shows(ns));
        let mut names = shown.iter().map(|(namespace, owner, _)| self.workload(namespace, owner));
        let named = match shown.len() {
            0 => None,
            many if is_sample && many > 1 => Some(format!("{}, among others", words::all(names.by_ref().take(3)))),
            all => Some(words::first_of(names, all)),
        };
        let at_least = if is_sample && hidden.len() > 1 { "at least " } else { "" };
        named
            .into_iter()
            .chain(withheld(hidden.len(), "workload").map(|count| format!("{at_least}{count}")))
            .join(", and ")
    }

    pub fn culprit(&self, kind: &str, key: &Key, field: impl Into<String>) -> Option<Culprit> {
        self.shows(&key.namespace).then(|| Culprit {
            kind: kind.into(),
            namespace: (!key.namespace.is_empty()).then(|| key.namespace.to_string()),
            name: key.name.to_string(),
            field: Some(field.into()).filter(|field| !field.is_empty()),
        })
    }
}

fn withheld(number: usize, noun: &str) -> Option<String> {
    (number > 0).then(|| {
        format!("{} in {}", words::count(number, noun), words::agree(number, "another namespace", "other namespaces"))
    })
}

/// Each top controller with its namespace and one of its pods, the one with the most of `pods` first.
pub fn owners_of<'a>(
    cluster: &Cluster,
    pods: impl IntoIterator<Item = &'a Arc<Pod>>,
) -> Vec<(Sym, Owner, &'a Arc<Pod>)> {
    let mut owners = BTreeMap::new();
    for pod in pods {
        owners.entry((pod.key.namespace.clone(), cluster.top_owner(pod))).or_insert((0_usize, pod)).0 += 1;
    }
    let ranked = owners.into_iter().sorted_by_key(|(_, (count, _))| std::cmp::Reverse(*count));
    ranked.map(|((namespace, owner), (_, pod))| (namespace, owner, pod)).collect()
}
