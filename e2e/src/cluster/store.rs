//! Writes and reads objects of any kind, as JSON.

use std::{sync::PoisonError, time::Duration};

use anyhow::{Context, Result};
use kube::{
    Api,
    api::{DynamicObject, ListParams, Patch, PatchParams, PostParams},
    core::GroupVersion,
    discovery::{self, ApiResource, Scope},
};
use serde_json::{Value, json};

use super::Cluster;
use crate::{
    Version,
    objects::{self, text},
    until_within,
};

/// Every built-in kind that bears on scheduling, each before the kinds that refer to it.
const KINDS: &[(&str, &str)] = &[
    ("v1", "Namespace"),
    ("scheduling.k8s.io/v1", "PriorityClass"),
    ("node.k8s.io/v1", "RuntimeClass"),
    ("storage.k8s.io/v1", "StorageClass"),
    ("storage.k8s.io/v1", "CSIDriver"),
    ("v1", "Node"),
    ("storage.k8s.io/v1", "CSINode"),
    ("storage.k8s.io/v1", "CSIStorageCapacity"),
    ("v1", "LimitRange"),
    ("v1", "ResourceQuota"),
    ("v1", "PersistentVolume"),
    ("v1", "PersistentVolumeClaim"),
    ("storage.k8s.io/v1", "VolumeAttachment"),
    (DEVICES, "DeviceClass"),
    (DEVICES, "ResourceSlice"),
    (DEVICES, "ResourceClaimTemplate"),
    (DEVICES, "ResourceClaim"),
    ("v1", "Service"),
    ("policy/v1", "PodDisruptionBudget"),
    ("apps/v1", "Deployment"),
    ("apps/v1", "StatefulSet"),
    ("apps/v1", "DaemonSet"),
    ("apps/v1", "ReplicaSet"),
    ("v1", "ReplicationController"),
    ("batch/v1", "CronJob"),
    ("batch/v1", "Job"),
    ("v1", "Pod"),
    ("v1", "Event"),
];

const DEVICES: &str = "resource.k8s.io/v1";

impl Cluster {
    /// Applies YAML or JSON documents in order.
    pub async fn apply(&self, manifests: &str) -> Result<()> {
        self.apply_all(&objects::parse(manifests)?).await
    }

    pub async fn apply_all(&self, objects: &[Value]) -> Result<()> {
        for object in objects {
            self.apply_object(object).await?;
        }
        Ok(())
    }

    /// Applies one object on the server, then its `status` if it has one, and returns what was stored.
    pub async fn apply_object(&self, object: &Value) -> Result<Value> {
        let name = text(&object["metadata"]["name"]);
        let what = format!("{} {name}", text(&object["kind"]));
        let params = PatchParams::apply("lab").force().validation_strict();
        // Admission and discovery learn of a new class, namespace or CRD a moment after it is stored.
        let (api, stored) = until_within(Duration::from_secs(30), &format!("{what} to be admitted"), async || {
            let api = self.api_of(object).await?;
            match api.patch(name, &params, &Patch::Apply(object)).await {
                Err(kube::Error::Api(status)) if matches!(status.code, 403 | 404) => {
                    Err(kube::Error::Api(status).into())
                }
                outcome => Ok((api, outcome)),
            }
        })
        .await?;
        let mut stored = stored.with_context(|| format!("cannot apply {what}"))?;
        if let Some(status) = object.get("status") {
            let written =
                api.patch_status(name, &PatchParams::default(), &Patch::Merge(json!({"status": status}))).await;
            stored = written.with_context(|| format!("cannot write the status of {what}"))?;
        }
        Ok(serde_json::to_value(stored)?)
    }

    /// Creates one object in a single request, which is the quick way to load many. Most kinds lose their `status`.
    pub async fn create(&self, object: &Value) -> Result<Value> {
        let api = self.api_of(object).await?;
        let stored = api.create(&PostParams::default(), &serde_json::from_value(object.clone())?).await;
        let what = || format!("cannot create {} {}", text(&object["kind"]), text(&object["metadata"]["name"]));
        Ok(serde_json::to_value(stored.with_context(what)?)?)
    }

    /// All objects of a kind, in every namespace, without their `managedFields`.
    pub async fn list(&self, api_version: &str, kind: &str) -> Result<Vec<Value>> {
        let listed = self.api(api_version, kind, None).await?.list(&ListParams::default()).await?;
        let complete = |mut object: DynamicObject| {
            object.metadata.managed_fields = None;
            let mut object = serde_json::to_value(object)?;
            object["apiVersion"] = api_version.into();
            object["kind"] = kind.into();
            Ok(object)
        };
        listed.items.into_iter().map(complete).collect()
    }

    /// Everything that bears on scheduling, as one List.
    pub async fn dump(&self) -> Result<Value> {
        let lists = self.kinds().map(|(api_version, kind)| self.list(api_version, kind));
        Ok(objects::list(futures::future::try_join_all(lists).await?.concat()))
    }

    /// A client for one kind. Without a namespace it spans them all.
    pub async fn api(&self, api_version: &str, kind: &str, namespace: Option<&str>) -> Result<Api<DynamicObject>> {
        let (resource, namespaced) = self.resource(api_version, kind).await?;
        Ok(match namespace {
            Some(namespace) if namespaced => Api::namespaced_with(self.client(), namespace, &resource),
            _ => Api::all_with(self.client(), &resource),
        })
    }

    /// The client that reaches this object.
    pub async fn api_of(&self, object: &Value) -> Result<Api<DynamicObject>> {
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or("default");
        self.api(text(&object["apiVersion"]), text(&object["kind"]), Some(namespace)).await
    }

    /// The apiVersion and kind of all that a dump holds.
    pub fn kinds(&self) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
        let has_devices = self.version() >= Version::V1_34;
        KINDS.iter().copied().filter(move |(api_version, _)| has_devices || *api_version != DEVICES)
    }

    async fn resource(&self, api_version: &str, kind: &str) -> Result<(ApiResource, bool)> {
        let known = || self.resources.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (api_version.to_owned(), kind.to_owned());
        if let Some(found) = known().get(&key) {
            return Ok(found.clone());
        }
        let found = discovery::pinned_kind(&self.client, &api_version.parse::<GroupVersion>()?.with_kind(kind)).await;
        let (resource, capabilities) = found.with_context(|| format!("the server has no {kind} in {api_version}"))?;
        let found = (resource, capabilities.scope == Scope::Namespaced);
        known().insert(key, found.clone());
        Ok(found)
    }
}
