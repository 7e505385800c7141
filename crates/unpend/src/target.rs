//! Objects named on the command line, as kubectl spells them.

use std::fmt;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use unpend_model::{Cluster, Key, Kind, Owner, Sym};

/// A pod or a controller, as it was typed.
#[derive(Debug, PartialEq)]
pub struct Target {
    /// In lower case, without its group. `None` for a bare name, which may be of any kind.
    kind: Option<String>,
    /// `None` for every object of the kind.
    name: Option<String>,
}

/// A pod or a controller that the cluster has.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject {
    pub namespace: Sym,
    pub owner: Owner,
}

const SHORT_NAMES: [(&str, Kind); 7] = [
    ("po", Kind::Pod),
    ("deploy", Kind::Deployment),
    ("sts", Kind::StatefulSet),
    ("ds", Kind::DaemonSet),
    ("rs", Kind::ReplicaSet),
    ("rc", Kind::ReplicationController),
    ("cj", Kind::CronJob),
];

impl Target {
    /// Takes `KIND/NAME...`, `KIND NAME...`, a kind alone, or a name alone.
    pub fn parse_all(words: &[String]) -> Result<Vec<Self>> {
        let new = |kind: &str, name: Option<&str>| {
            let kind = kind.split('.').next().unwrap_or(kind).to_lowercase();
            let short = SHORT_NAMES.iter().find(|(short, _)| *short == kind);
            Self { kind: Some(short.map_or(kind, |(_, kind)| kind.name().to_lowercase())), name: name.map(Into::into) }
        };
        match words {
            _ if words.iter().any(|word| word.contains('/')) => {
                Result::from_iter(words.iter().map(|word| match word.split('/').collect_array() {
                    Some([kind, name]) if !kind.is_empty() && !name.is_empty() => Ok(new(kind, Some(name))),
                    _ => bail!(
                        "{word:?} is not a target; write KIND/NAME, such as deploy/web, and the namespace after -n"
                    ),
                }))
            }
            [] => Ok(Vec::new()),
            [word] if new(word, None).known_kind().is_some() => Ok(vec![new(word, None)]),
            [name] => Ok(vec![Self { kind: None, name: Some(name.clone()) }]),
            [kind, names @ ..] => Ok(names.iter().map(|name| new(kind, Some(name))).collect()),
        }
    }

    /// What it names in `namespace`, or else in any. A name that nothing has is an error.
    pub fn find(&self, cluster: &Cluster, namespace: Option<&Sym>) -> Result<Vec<Subject>> {
        if let Some(kind) = self.known_kind() {
            ensure!(kind == Kind::Pod || Kind::WORKLOADS.contains(&kind), "{self} is neither a pod nor a workload");
        }
        let everywhere = self.everywhere(cluster);
        let (here, elsewhere): (Vec<_>, Vec<_>) =
            everywhere.into_iter().partition(|subject| namespace.is_none_or(|wanted| subject.namespace == *wanted));
        if !here.is_empty() || self.name.is_none() {
            return Ok(here);
        }
        let place = namespace.map_or("any namespace".into(), |namespace| format!("namespace {namespace}"));
        let unread = self.known_kind().and_then(|kind| cluster.coverage.unread.get(&kind));
        match (elsewhere.first(), unread, &self.kind) {
            (Some(other), ..) => bail!("there is no {self} in {place}; there is one with `-n {}`", other.namespace),
            (None, Some(why), _) => bail!("cannot find {self} in {place}: {why}"),
            (None, None, None) => bail!("there is no {self} in {place}, nor such a command; see --help"),
            (None, None, Some(kind)) if self.known_kind().is_none() => {
                bail!("no pod in {place} belongs to {self}; if {kind} is a namespace, put it after -n")
            }
            (None, None, Some(_)) => bail!("there is no {self} in {place}"),
        }
    }

    /// Other controllers' objects are known only through the references to them.
    fn everywhere(&self, cluster: &Cluster) -> Vec<Subject> {
        let mut found = Vec::new();
        let mut consider = |kind: Kind, key: &Key, uid: &str, above: Option<&Owner>| {
            let own = self.names(kind.name(), &key.name).then(|| Owner::new(kind, &key.name, uid));
            let above = above.filter(|owner| owner.kind != "Node" && self.names(&owner.kind, &owner.name)).cloned();
            found.extend(own.into_iter().chain(above).map(|owner| Subject { namespace: key.namespace.clone(), owner }));
        };
        for workload in
            Kind::WORKLOADS.into_iter().filter_map(|kind| cluster.workloads(kind)).flat_map(|all| all.unordered())
        {
            consider(workload.kind, &workload.key, &workload.uid, workload.owner.as_deref());
        }
        cluster.pods.unordered().for_each(|pod| consider(Kind::Pod, &pod.key, &pod.uid, pod.owner.as_deref()));
        found.sort();
        found.dedup_by(|a, b| {
            (&a.namespace, &a.owner.kind, &a.owner.name) == (&b.namespace, &b.owner.kind, &b.owner.name)
        });
        found
    }

    fn names(&self, kind: &str, name: &str) -> bool {
        self.name.as_ref().is_none_or(|wanted| wanted == name) && self.is_of(kind)
    }

    fn is_of(&self, kind: &str) -> bool {
        self.kind.as_deref().is_none_or(|typed| {
            ["", "s", "es"]
                .iter()
                .any(|plural| typed.strip_suffix(plural).is_some_and(|one| one.eq_ignore_ascii_case(kind)))
        })
    }

    fn known_kind(&self) -> Option<Kind> {
        self.kind.as_ref()?;
        Kind::ALL.iter().copied().find(|kind| self.is_of(kind.name()))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kind = self.known_kind().map(Kind::name).or(self.kind.as_deref()).unwrap_or("pod or workload");
        f.write_str(kind)?;
        self.name.iter().try_for_each(|name| write!(f, " {name:?}"))
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}/{}", self.owner.kind, self.namespace, self.owner.name)
    }
}
