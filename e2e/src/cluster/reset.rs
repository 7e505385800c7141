//! Empties a cluster, which is much cheaper than starting another.

use anyhow::{Result, ensure};
use futures::{StreamExt, TryStreamExt, future::try_join_all, stream};
use kube::api::{DeleteParams, Patch, PatchParams, PostParams};
use serde_json::{Value, json};

use super::Cluster;
use crate::{objects::text, until};

/// Kinds that no dump holds, but that the next scenario would notice.
const ALSO: &[(&str, &str)] = &[
    ("apps/v1", "ControllerRevision"),
    ("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy"),
    ("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding"),
];

impl Cluster {
    /// Removes the namespaces, nodes and all else that [`Cluster::dump`] shows. CRDs and RBAC stay.
    ///
    /// Objects of other kinds survive too, and show again if their namespace is created anew.
    pub async fn reset(&self) -> Result<()> {
        until("the cluster to be empty", async || {
            let lists =
                self.kinds().chain(ALSO.iter().copied()).map(|(api_version, kind)| self.list(api_version, kind));
            let mut left = try_join_all(lists).await?.concat();
            left.retain(|object| !is_built_in(object));

            // Nothing can be created in a terminating namespace, so controllers cannot replace what goes next.
            let (namespaces, rest): (Vec<_>, Vec<_>) = left.iter().partition(|object| object["kind"] == "Namespace");
            for namespace in namespaces.iter().filter(|namespace| namespace["status"]["phase"] == "Active") {
                self.remove(namespace).await?;
            }
            stream::iter(&rest).map(Ok).try_for_each_concurrent(8, |object| self.remove(object)).await?;
            ensure!(rest.is_empty(), "{} objects are left, such as {}", rest.len(), rest[0]);

            // The namespace controller would take seconds over what is done already.
            for namespace in &namespaces {
                let name = text(&namespace["metadata"]["name"]);
                let api = self.api_of(namespace).await?;
                let mut latest = api.get(name).await?;
                latest.data["spec"] = json!({"finalizers": []});
                api.replace_subresource("finalize", name, &PostParams::default(), &latest).await?;
            }
            ensure!(namespaces.is_empty(), "{} namespaces are left", namespaces.len());
            Ok(())
        })
        .await
    }

    /// Deletes an object at once, whatever its grace period and finalizers.
    pub async fn remove(&self, object: &Value) -> Result<()> {
        let (api, name) = (self.api_of(object).await?, text(&object["metadata"]["name"]));
        let removal = async {
            api.delete(name, &DeleteParams::background().grace_period(0)).await?;
            if !object["metadata"]["finalizers"].is_null() {
                let release = Patch::Merge(json!({"metadata": {"finalizers": null}}));
                api.patch(name, &PatchParams::default(), &release).await?;
            }
            Ok(())
        };
        match removal.await {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
            outcome => Ok(outcome?),
        }
    }
}

fn is_built_in(object: &Value) -> bool {
    let name = text(&object["metadata"]["name"]);
    match text(&object["kind"]) {
        "Namespace" => matches!(name, "default" | "kube-system" | "kube-public" | "kube-node-lease"),
        "PriorityClass" => name.starts_with("system-"),
        "Service" => name == "kubernetes",
        _ => false,
    }
}
