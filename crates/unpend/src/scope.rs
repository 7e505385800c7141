//! The pods and workloads that a command was asked about.

use std::{collections::HashSet, sync::Arc};

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use unpend_model::{Cluster, Kind, LabelSelector, Owner, Pod, Sym};

use crate::{
    args::Common,
    input::Input,
    target::{Subject, Target},
};

pub struct Scope<'a> {
    cluster: &'a Cluster,
    is_live: bool,
    /// `None` is every namespace.
    pub namespace: Option<Sym>,
    selector: Option<&'a LabelSelector>,
    /// `None` when no target was given.
    pub subjects: Option<Vec<Subject>>,
}

impl<'a> Scope<'a> {
    pub fn new(input: &'a Input, common: &'a Common, targets: &[Target]) -> Result<Self> {
        let cluster = &*input.cluster;
        let namespace = input.namespace.as_ref().filter(|_| !common.all_namespaces).map(Sym::from);
        if let Some(name) = &namespace {
            let knows_all = !cluster.namespaces.is_empty() && !cluster.coverage.unread.contains_key(&Kind::Namespace);
            let exists = cluster.namespaces.named(name).is_some() || cluster.pods.unordered_in(name).next().is_some();
            ensure!(exists || !knows_all, "there is no namespace {name:?}");
        }
        let subjects =
            targets.iter().map(|target| target.find(cluster, namespace.as_ref())).flatten_ok().try_collect()?;
        Ok(Self {
            cluster,
            is_live: common.from.is_empty(),
            namespace,
            selector: common.selector.as_ref(),
            subjects: (!targets.is_empty()).then_some(subjects),
        })
    }

    /// The targets' pods that have not finished or, without a target, the pods that wait for a node. In order of name.
    pub fn pods(&self) -> Vec<&'a Arc<Pod>> {
        let mut pods: Vec<_> = match &self.subjects {
            Some(subjects) => {
                subjects.iter().flat_map(|it| self.cluster.pods_under(&it.namespace, &it.owner)).collect()
            }
            None => self.cluster.pending.unordered().collect(),
        };
        pods.retain(|pod| self.admits(pod) && pod.phase != unpend_model::Phase::Finished);
        pods.sort_by_key(|pod| &pod.key);
        pods.dedup_by_key(|pod| &pod.key);
        pods
    }

    /// Whether the pod is in the namespace and has the labels.
    pub fn admits(&self, pod: &Pod) -> bool {
        self.has_namespace(&pod.key.namespace) && self.selector.is_none_or(|selector| selector.matches(&pod.labels))
    }

    /// A test for top controllers: is it a target or above one, and do its pods or its template have the labels?
    pub fn workloads(&self) -> impl Fn(&Sym, &Owner) -> bool {
        let name = |namespace: &Sym, owner: &Owner| [namespace, &owner.kind, &owner.name].map(Sym::clone);
        let tops: Option<HashSet<_>> =
            self.subjects.as_ref().map(|all| all.iter().map(|it| name(&it.namespace, &self.top_of(it))).collect());
        move |namespace, owner| {
            self.has_namespace(namespace)
                && tops.as_ref().is_none_or(|tops| tops.contains(&name(namespace, owner)))
                && self.selector.is_none_or(|selector| {
                    self.cluster.workload(namespace, owner).is_some_and(|it| selector.matches(&it.template.labels))
                        || self.cluster.pods_under(namespace, owner).iter().any(|pod| selector.matches(&pod.labels))
                })
        }
    }

    /// The pods, if every target is one.
    pub fn named_pods(&self) -> Option<Vec<&'a Arc<Pod>>> {
        let subjects = self.subjects.as_ref()?;
        subjects.iter().all(|subject| subject.owner.known_kind() == Some(Kind::Pod)).then(|| self.pods())
    }

    /// To be asked before saying that nothing is wrong, which the pods that we could not see might belie.
    pub fn require_a_whole_view(&self) -> Result<()> {
        let coverage = &self.cluster.coverage;
        let place = self.describe();
        // Where pods cannot be listed across a live cluster, they have been listed in the one namespace.
        let sees_own = self
            .namespace
            .as_ref()
            .is_some_and(|own| self.is_live || self.cluster.pods.unordered_in(own).next().is_some());
        match (coverage.unread.get(&Kind::Pod), coverage.gaps.is_empty()) {
            (Some(why), _) if !sees_own => bail!("found nothing {place}, but could not read all pods: {why}"),
            (_, false) if self.subjects.is_none() && !self.is_live => {
                bail!("found nothing {place}, but the input is incomplete:\n{}", coverage.gaps.iter().join("\n"))
            }
            _ => Ok(()),
        }
    }

    /// Such as "in namespace shop", to end a sentence about what was not found.
    pub fn describe(&self) -> String {
        let place = match (&self.subjects, &self.namespace) {
            (Some(subjects), _) if (1..=3).contains(&subjects.len()) => format!("in {}", subjects.iter().join(" or ")),
            (_, Some(namespace)) => format!("in namespace {namespace}"),
            (_, None) => "in any namespace".into(),
        };
        self.selector.map_or(place.clone(), |selector| format!("{place} with the labels {selector}"))
    }

    fn has_namespace(&self, namespace: &Sym) -> bool {
        self.namespace.as_ref().is_none_or(|own| own == namespace)
    }

    fn top_of(&self, Subject { namespace, owner }: &Subject) -> Owner {
        match owner.known_kind() {
            Some(Kind::Pod) => self
                .cluster
                .pods_under(namespace, owner)
                .first()
                .map_or(owner.clone(), |pod| self.cluster.top_owner(pod)),
            _ => self.cluster.top_above(namespace, owner).clone(),
        }
    }
}
