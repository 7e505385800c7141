//! The strategic merge patch that turns one workload into another.

use serde_json::{Map, Value, json};
use unpend_model::{
    Container, Kind, LabelSelector, Labels, NodeTerm, PodSpec, PodTerm, Requirement, Resources, Role, Rule, Share,
    Spread, Strategy, Sym, Template, Toleration, TolerationOperator, VolumeSource, Workload,
};

/// The changed fields of the pod spec. Lists without a merge key are given whole, as Kubernetes replaces them.
pub fn pod_spec(old: &Template, new: &Template) -> Value {
    let (before, after) = (&*old.spec, &*new.spec);
    let changed = |write: &dyn Fn(&PodSpec) -> Value| {
        let (old, new) = (write(before), write(after));
        (old != new).then_some(new)
    };
    let terms = |wanted: fn(Rule) -> bool| {
        changed(&|spec| list(spec.pod_terms.iter().filter(|t| wanted(t.rule)).map(|t| pod_term(t))))
    };
    let inter_pod = |hard, soft| fields([(REQUIRED, terms(hard)), (PREFERRED, terms(soft))]);
    let node_terms = |spec: &PodSpec| {
        spec.node_affinity
            .as_ref()
            .map_or(Value::Null, |a| json!({"nodeSelectorTerms": list(a.terms.iter().map(node_term))}))
    };
    let preferences = |spec: &PodSpec| {
        list(spec.preferred_nodes.iter().map(|(weight, term)| json!({"weight": weight, "preference": node_term(term)})))
    };
    let affinity = fields([
        ("nodeAffinity", fields([(REQUIRED, changed(&node_terms)), (PREFERRED, changed(&preferences))])),
        ("podAffinity", inter_pod(|rule| rule == Rule::Affinity, |rule| matches!(rule, Rule::PreferAffinity(_)))),
        (
            "podAntiAffinity",
            inter_pod(|rule| rule == Rule::AntiAffinity, |rule| matches!(rule, Rule::PreferAntiAffinity(_))),
        ),
    ]);
    let pod_level = [
        ("requests", quantities(&before.pod_requests, &after.pod_requests)),
        ("limits", quantities(&before.pod_limits, &after.pod_limits)),
    ];
    let claims =
        new.volumes.iter().filter(|volume| !old.volumes.contains(volume)).filter_map(|volume| match &volume.source {
            VolumeSource::Claim(claim) => {
                Some(json!({"name": *volume.name, "persistentVolumeClaim": {"claimName": **claim}}))
            }
            _ => None,
        });
    // This list merges by topologyKey alone, which two constraints may share.
    let spread =
        |spec: &PodSpec| list([json!({"$patch": "replace"})].into_iter().chain(spec.spread.iter().map(spread)));
    let patch = fields([
        ("affinity", affinity),
        ("containers", containers(before, after, true)),
        ("initContainers", containers(before, after, false)),
        ("nodeName", (old.node != new.node).then(|| json!(new.node.as_deref()))),
        ("nodeSelector", difference(label_map(&before.node_selector), label_map(&after.node_selector))),
        ("priorityClassName", changed(&|spec| json!(spec.priority_class.as_deref()))),
        ("resources", fields(pod_level)),
        ("runtimeClassName", changed(&|spec| json!(spec.runtime_class.as_deref()))),
        ("schedulerName", changed(&|spec| json!(spec.scheduler_name()))),
        ("tolerations", changed(&|spec| list(spec.tolerations.iter().map(toleration)))),
        ("topologySpreadConstraints", changed(&spread)),
        ("volumes", some(list(claims))),
    ]);
    patch.unwrap_or_else(|| json!({}))
}

/// The changed fields of a workload's own spec.
pub fn workload_spec(old: &Workload, new: &Workload) -> Option<Value> {
    let share = |share: Share| if let Share::Count(count) = share { json!(count) } else { json!(share.to_string()) };
    let strategy = (old.strategy != new.strategy).then(|| match new.strategy {
        Strategy::Rolling { max_surge, max_unavailable } => {
            json!({"rollingUpdate": {"maxSurge": share(max_surge), "maxUnavailable": share(max_unavailable)}})
        }
        _ => json!({"type": "Recreate", "rollingUpdate": null}),
    });
    let template = (old.template != new.template).then(|| json!({"spec": pod_spec(&old.template, &new.template)}));
    fields([
        (if new.kind == Kind::Deployment { "strategy" } else { "updateStrategy" }, strategy),
        ("template", template),
    ])
}

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

/// An object of the fields that are present, if any is.
fn fields<const N: usize>(all: [(&str, Option<Value>); N]) -> Option<Value> {
    let present: Map<_, _> = all.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect();
    (!present.is_empty()).then_some(Value::Object(present))
}

/// Null for the empty list, which in a patch removes the field.
fn list(items: impl Iterator<Item = Value>) -> Value {
    let items: Vec<_> = items.collect();
    if items.is_empty() { Value::Null } else { Value::Array(items) }
}

fn some(value: Value) -> Option<Value> {
    (!value.is_null()).then_some(value)
}

fn names(names: &[Sym]) -> Option<Value> {
    some(list(names.iter().map(|name| json!(**name))))
}

fn text(text: &Sym) -> Option<Value> {
    (!text.is_empty()).then(|| json!(**text))
}

fn difference(old: Map<String, Value>, mut new: Map<String, Value>) -> Option<Value> {
    for (key, before) in old {
        match new.get(&key) {
            Some(after) if *after == before => drop(new.remove(&key)),
            Some(_) => {}
            None => drop(new.insert(key, Value::Null)),
        }
    }
    (!new.is_empty()).then_some(Value::Object(new))
}

fn label_map(labels: &Labels) -> Map<String, Value> {
    labels.iter().map(|(key, value)| (key.to_string(), json!(**value))).collect()
}

fn quantities(old: &Resources, new: &Resources) -> Option<Value> {
    let map =
        |all: &Resources| all.iter().map(|(name, quantity)| (name.to_string(), json!(name.format(quantity)))).collect();
    difference(map(old), map(new))
}

fn containers(old: &PodSpec, new: &PodSpec, main: bool) -> Option<Value> {
    let pairs =
        old.containers.iter().zip(&new.containers).filter(|(old, new)| old != new && (new.role == Role::Main) == main);
    some(list(pairs.filter_map(|(old, new)| container(old, new))))
}

fn container(old: &Container, new: &Container) -> Option<Value> {
    let resources = fields([
        ("requests", quantities(&old.requests, &new.requests)),
        ("limits", quantities(&old.limits, &new.limits)),
    ]);
    let closed = old.ports.iter().filter(|port| !new.ports.contains(port));
    let ports = list(closed.map(|port| json!({"containerPort": port.container_port, "hostPort": null})));
    fields([("name", text(&new.name)), ("resources", resources), ("ports", some(ports))])
}

fn requirements(rules: &[Requirement]) -> Option<Value> {
    let write = |rule: &Requirement| {
        fields([
            ("key", text(&rule.key)),
            ("operator", Some(json!(rule.operator.name()))),
            ("values", names(&rule.values)),
        ])
    };
    some(list(rules.iter().filter_map(write)))
}

fn selector(selector: &Option<LabelSelector>) -> Option<Value> {
    let LabelSelector { labels, expressions } = selector.as_ref()?;
    let labels = (!labels.is_empty()).then(|| Value::Object(label_map(labels)));
    Some(
        fields([("matchLabels", labels), ("matchExpressions", requirements(expressions))]).unwrap_or_else(|| json!({})),
    )
}

fn node_term(term: &NodeTerm) -> Value {
    fields([("matchExpressions", requirements(&term.labels)), ("matchFields", requirements(&term.fields))])
        .unwrap_or_else(|| json!({}))
}

fn pod_term(term: &PodTerm) -> Value {
    let written = json!(fields([
        ("labelSelector", selector(&term.selector)),
        ("matchLabelKeys", names(&term.match_label_keys)),
        ("mismatchLabelKeys", names(&term.mismatch_label_keys)),
        ("namespaceSelector", selector(&term.namespace_selector)),
        ("namespaces", names(&term.namespaces)),
        ("topologyKey", text(&term.topology_key)),
    ]));
    match term.rule {
        Rule::Affinity | Rule::AntiAffinity => written,
        Rule::PreferAffinity(weight) | Rule::PreferAntiAffinity(weight) => {
            json!({"weight": weight, "podAffinityTerm": written})
        }
    }
}

fn spread(rule: &Spread) -> Value {
    json!(fields([
        ("labelSelector", selector(&rule.selector)),
        ("matchLabelKeys", names(&rule.match_label_keys)),
        ("maxSkew", Some(json!(rule.max_skew))),
        ("minDomains", rule.min_domains.map(|domains| json!(domains))),
        ("nodeAffinityPolicy", (!rule.honors_node_affinity).then(|| json!("Ignore"))),
        ("nodeTaintsPolicy", rule.honors_taints.then(|| json!("Honor"))),
        ("topologyKey", text(&rule.topology_key)),
        ("whenUnsatisfiable", Some(json!(if rule.required { "DoNotSchedule" } else { "ScheduleAnyway" }))),
    ]))
}

fn toleration(toleration: &Toleration) -> Value {
    json!(fields([
        ("key", text(&toleration.key)),
        ("operator", Some(json!(toleration.operator.name()))),
        ("value", text(&toleration.value).filter(|_| toleration.operator != TolerationOperator::Exists)),
        ("effect", toleration.effect.map(|effect| json!(effect.name()))),
        ("tolerationSeconds", toleration.seconds.map(|seconds| json!(seconds))),
    ]))
}
