//! Reads a KubeSchedulerConfiguration into the simulator's profiles.

mod arguments;
mod plugins;

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use unpend_model::{PodSpec, Resource};
use unpend_sim::{Addition, Profile, SchedulerConfig};

/// Reads the file that kube-scheduler is given with `--config`.
pub fn read(path: &Path) -> Result<SchedulerConfig, Error> {
    let text = fs::read_to_string(path).map_err(Problem::Unreadable);
    text.and_then(|text| from_yaml(&text)).map_err(|problem| Error { path: path.into(), problem })
}

/// JSON is YAML too.
pub fn from_yaml(text: &str) -> Result<SchedulerConfig, Problem> {
    let document: Value = serde_saphyr::from_str(text).map_err(|error| Problem::NotYaml(Box::new(error)))?;
    let (kind, version) = (document["kind"].as_str().unwrap_or_default(), document["apiVersion"].as_str());
    if kind != "KubeSchedulerConfiguration" {
        return Err(Problem::Kind(kind.into()));
    }
    if version != Some(API_VERSION) {
        return Err(Problem::Version(version.unwrap_or_default().into()));
    }
    let File { mut profiles, extenders } = typed("", document)?;
    if profiles.is_empty() {
        profiles.push(WrittenProfile::default());
    }
    let mut config = SchedulerConfig { profiles: Vec::new(), assumed: false };
    for (at, written) in profiles.into_iter().enumerate() {
        let mut profile = written.convert(&format!("profiles[{at}]"))?;
        if config.profiles.iter().any(|earlier| earlier.name == profile.name) {
            return Err(Problem::invalid(format!("profiles[{at}].schedulerName"), "an earlier profile has this name"));
        }
        add_extenders(&mut profile, &extenders);
        config.profiles.push(profile);
    }
    Ok(config)
}

const API_VERSION: &str = "kubescheduler.config.k8s.io/v1";

#[derive(Debug, thiserror::Error)]
#[error("cannot use {} as the scheduler's configuration: {problem}", path.display())]
pub struct Error {
    pub path: PathBuf,
    pub problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("{0}")]
    Unreadable(io::Error),
    #[error("it is not one YAML or JSON document: {0}")]
    NotYaml(Box<serde_saphyr::Error>),
    #[error("its kind is {0:?}, not KubeSchedulerConfiguration; give the file that kube-scheduler's --config names")]
    Kind(String),
    #[error("its apiVersion is {0:?}, but the schedulers that we simulate read only {API_VERSION}")]
    Version(String),
    #[error("{field}: {why}")]
    Invalid { field: String, why: String },
}

impl Problem {
    fn invalid(field: impl Into<String>, why: impl ToString) -> Self {
        Self::Invalid { field: field.into(), why: why.to_string() }
    }
}

/// `place` is where `value` is in the file. Like the scheduler, it takes `null` for absent.
fn typed<T: DeserializeOwned>(place: &str, mut value: Value) -> Result<T, Problem> {
    drop_nulls(&mut value);
    serde_path_to_error::deserialize(value)
        .map_err(|error| Problem::invalid(format!("{place}.{}", error.path()).trim_matches('.'), error.into_inner()))
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    profiles: Vec<WrittenProfile>,
    extenders: Vec<Extender>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct WrittenProfile {
    scheduler_name: Option<String>,
    plugins: plugins::Points,
    plugin_config: Vec<arguments::PluginConfig>,
    /// It changes how many feasible nodes are scored, never whether there is one.
    #[serde(rename = "percentageOfNodesToScore")]
    _percentage: u8,
}

impl WrittenProfile {
    fn convert(self, place: &str) -> Result<Profile, Problem> {
        let name = self.scheduler_name.unwrap_or_else(|| PodSpec::DEFAULT_SCHEDULER.into());
        let mut profile = Profile { name, ..Profile::default() };
        self.plugins.apply(&mut profile);
        for (at, config) in self.plugin_config.into_iter().enumerate() {
            config.apply(&mut profile, &format!("{place}.pluginConfig[{at}].args"))?;
        }
        Ok(profile)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Extender {
    managed_resources: Vec<ManagedResource>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ManagedResource {
    name: String,
    ignored_by_scheduler: bool,
}

/// An extender serves every profile. Its address stays out of our answers.
fn add_extenders(profile: &mut Profile, extenders: &[Extender]) {
    for extender in extenders {
        let only_for = extender.managed_resources.iter().map(|managed| Resource::from(&*managed.name)).collect();
        profile.additions.push(Addition { what: "a scheduler extender".into(), only_for });
    }
    let managed = extenders.iter().flat_map(|extender| &extender.managed_resources);
    let ignored: Vec<_> = managed.filter(|one| one.ignored_by_scheduler).map(|one| one.name.clone()).collect();
    // The scheduler lets this list replace the profile's own.
    if !ignored.is_empty() {
        profile.ignored_resources = ignored;
    }
}

#[cfg(test)]
mod tests;
