//! Questions the real scheduler without letting it act.
//!
//! It runs with read-only credentials. It goes through every step for each pod, up to the binding or the eviction,
//! which the API server refuses. So one cluster answers for hundreds of pods, and no answer changes the next.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use kube::api::{DeleteParams, ListParams, Patch, PatchParams};
use serde_json::{Value, json};
use unpend_verdicts::{Answer, Record, Victims};

use super::{
    extender::Extender,
    log::Log,
    scene::{self, Scene},
};
use crate::{
    Cluster, Options, Scheduler, Version,
    objects::{each, text},
};

const USER: &str = "onlooker";
const WRITERS: usize = 4;

pub(super) struct Oracle {
    cluster: Cluster,
    extender: Extender,
    namespaces: Vec<Value>,
}

impl Oracle {
    pub async fn start(version: Version) -> Result<Self> {
        // Without these admission plugins a pod can state its priority and overhead, and is stored as it was written.
        let api_server_flags = vec![
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,Priority,RuntimeClass,\
             StorageObjectInUseProtection,DefaultTolerationSeconds,PodSecurity"
                .into(),
            "--enable-priority-and-fairness=false".into(),
        ];
        let bare = Options { scheduler: None, controller_manager: false, kubelet: false, ..Options::default() };
        let cluster = Cluster::start_with(Options { version, api_server_flags, ..bare }).await?;
        let rbac =
            |kind| json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": kind, "metadata": {"name": USER}});
        let (mut role, mut binding) = (rbac("ClusterRole"), rbac("ClusterRoleBinding"));
        role["rules"] = json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]}]);
        binding["roleRef"] = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": USER});
        binding["subjects"] = json!([{"kind": "User", "name": USER}]);
        cluster.apply_all(&[role, binding]).await?;
        let namespaces = stream::iter(&scene::namespaces()).then(|one| cluster.create(one)).try_collect().await?;
        Ok(Self { cluster, extender: Extender::start().await?, namespaces })
    }

    pub async fn ask(&mut self, scene: Scene) -> Result<Record> {
        let (mut items, mut held) = self.set_up(&scene).await?;
        let pods = items.iter().filter(|item| item["kind"] == "Pod");
        let by_uid: HashMap<String, Value> =
            pods.map(|pod| (text(&pod["metadata"]["uid"]).into(), pod.clone())).collect();
        let terminating = by_uid.iter().filter(|(_, pod)| pod["metadata"]["deletionTimestamp"].is_string());
        self.extender.begin(terminating.map(|(uid, _)| uid.clone()).collect());
        self.cluster.start_scheduler(&self.scheduler(&scene.profiles)?).await?;
        let mut log = Log::open(&self.cluster.scheduler_log())?;

        let mut answers = BTreeMap::new();
        for pod in &scene.subjects {
            let name = name_of(pod);
            let stored = match held.remove(&name) {
                Some(_) => self.release(pod).await?,
                None => self.cluster.create(pod).await?,
            };
            let (message, scores) = log.outcome(&name).await?;
            answers.insert(name.clone(), self.answer(&name, message, scores, &by_uid)?);
            // The scheduler would go on holding room for it.
            if pod.get("status").is_some() {
                self.cluster.remove(&stored).await?;
            }
            items.push(stored);
        }
        self.cluster.stop_scheduler();
        self.clear(&items).await?;

        items.extend(self.namespaces.iter().cloned());
        items
            .iter_mut()
            .filter_map(|item| item["metadata"].as_object_mut())
            .for_each(|meta| drop(meta.remove("managedFields")));
        let config = json!({
            "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration", "profiles": scene.profiles,
        });
        Ok(Record { version: self.cluster.version().to_string(), config: Some(config), items, answers })
    }

    /// Stores the cluster, and apart from it the subjects that are gated, by name.
    async fn set_up(&self, scene: &Scene) -> Result<(Vec<Value>, HashMap<String, Value>)> {
        let gated = scene.subjects.iter().filter(|pod| pod["spec"]["schedulingGates"].is_array());
        let held = stream::iter(gated).map(|pod| self.cluster.create(pod)).buffered(WRITERS);
        let held: HashMap<String, Value> = held.map_ok(|pod| (name_of(&pod), pod)).try_collect().await?;
        let store = async |object: &Value| {
            let mut object = object.clone();
            let owner = format!(
                "{}/{}",
                text(&object["metadata"]["namespace"]),
                text(&object["metadata"]["ownerReferences"][0]["name"])
            );
            if let Some(owner) = held.get(&owner) {
                object["metadata"]["ownerReferences"][0]["uid"] = owner["metadata"]["uid"].clone();
            }
            self.store(&object).await
        };
        Ok((stream::iter(&scene.objects).map(store).buffered(WRITERS).try_collect().await?, held))
    }

    /// Also gives it its status, and begins its deletion if it has a `deletionTimestamp`.
    async fn store(&self, object: &Value) -> Result<Value> {
        let mut stored = self.cluster.create(object).await?;
        if object["kind"] != "Node" {
            stored = self.write_status(object).await?.unwrap_or(stored);
        }
        if object["metadata"]["deletionTimestamp"].is_string() {
            let (api, name) = (self.cluster.api_of(object).await?, text(&object["metadata"]["name"]));
            let left = api.delete(name, &DeleteParams::default()).await?.left().context("it is gone at once")?;
            stored = serde_json::to_value(left)?;
        }
        Ok(stored)
    }

    async fn write_status(&self, object: &Value) -> Result<Option<Value>> {
        let Some(status) = object.get("status") else { return Ok(None) };
        let (api, name) = (self.cluster.api_of(object).await?, text(&object["metadata"]["name"]));
        let written = api.patch_status(name, &PatchParams::default(), &Patch::Merge(json!({"status": status}))).await;
        Ok(Some(serde_json::to_value(written.with_context(|| format!("cannot write the status of {name}"))?)?))
    }

    async fn release(&self, pod: &Value) -> Result<Value> {
        self.write_status(pod).await?;
        let (api, ungate) = (self.cluster.api_of(pod).await?, Patch::Merge(json!({"spec": {"schedulingGates": null}})));
        Ok(serde_json::to_value(api.patch(text(&pod["metadata"]["name"]), &PatchParams::default(), &ungate).await?)?)
    }

    fn scheduler(&self, profiles: &[Value]) -> Result<Scheduler> {
        // Each pod is tried once. Evictions stay in the scheduling cycle, so that their failure reaches the message.
        let gates = [(Version::V1_32, "SchedulerAsyncPreemption"), (Version::V1_33, "SchedulerPopFromBackoffQ")];
        let known = gates.iter().filter(|(since, _)| self.cluster.version() >= *since);
        let mut flags: Vec<_> = known.map(|(_, gate)| format!("--feature-gates={gate}=false")).collect();
        flags.push("--vmodule=schedule_one=10".into());
        let config = json!({
            "clientConnection": {"kubeconfig": self.cluster.user_kubeconfig(USER)?, "qps": 2000, "burst": 4000},
            "podInitialBackoffSeconds": 3600, "podMaxBackoffSeconds": 3600, "parallelism": 1,
            "profiles": profiles, "extenders": [self.extender.config()],
        });
        Ok(Scheduler { config, flags })
    }

    fn answer(
        &self,
        pod: &str,
        message: String,
        scores: BTreeMap<String, BTreeMap<String, i64>>,
        by_uid: &HashMap<String, Value>,
    ) -> Result<Answer> {
        let seen = self.extender.take(pod);
        if !seen.feasible.is_empty() {
            return Ok(Answer { feasible: seen.feasible, scores, ..Answer::default() });
        }
        let mut answer = Answer::default();
        for (node, offer) in seen.victims.as_object().into_iter().flatten() {
            let pods = each(&offer["Pods"]).map(|victim| by_uid.get(text(&victim["UID"])).context("a strange victim"));
            let pods = pods.collect::<Result<Vec<_>>>()?;
            if pods.iter().any(|pod| message.contains(&format!("pods {} is forbidden", pod["metadata"]["name"]))) {
                answer.chosen = Some(node.clone());
            }
            let victims = Vec::from_iter(pods.into_iter().map(name_of).collect::<BTreeSet<_>>());
            let pdb_violations = serde_json::from_value(offer["NumPDBViolations"].clone())?;
            answer.candidates.insert(node.clone(), Victims { victims, pdb_violations });
        }
        Ok(Answer { message: Some(message), ..answer })
    }

    async fn clear(&self, items: &[Value]) -> Result<()> {
        for item in items.iter().filter(|item| item["metadata"]["finalizers"].is_array()) {
            self.cluster.remove(item).await?;
        }
        let places = items.iter().map(|item| [&item["apiVersion"], &item["kind"], &item["metadata"]["namespace"]]);
        let collections: BTreeSet<_> = places.map(|place| place.map(text)).collect();
        for [api_version, kind, namespace] in collections {
            let api = self.cluster.api(api_version, kind, Some(namespace)).await?;
            api.delete_collection(&DeleteParams::background().grace_period(0), &ListParams::default()).await?;
        }
        Ok(())
    }
}

pub(super) fn name_of(object: &Value) -> String {
    format!("{}/{}", text(&object["metadata"]["namespace"]), text(&object["metadata"]["name"]))
}
