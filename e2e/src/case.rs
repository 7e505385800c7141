//! A stuck workload with a known cause: the steps that bring it about, and what a diagnosis of it must say.

use std::{
    cell::RefCell,
    fs::{self, File},
    iter,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use flate2::{Compression, write::GzEncoder};
use futures::future::try_join_all;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Cluster, Options, Workload,
    objects::{condition, each, text},
};

/// One folder of `e2e/cases`, whose README describes the files.
#[derive(Clone, Debug)]
pub struct Case {
    pub name: String,
    pub expected: Expected,
    dir: PathBuf,
    steps: Vec<PathBuf>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Expected {
    pub story: String,
    pub workload: Workload,
    pub reasons: Vec<String>,
    pub state: Option<String>,
    pub culprits: Vec<String>,
    pub mentions: Vec<String>,
    pub never_tolerate: Vec<String>,
    pub never_in_commands: Vec<String>,
    pub fixable: bool,
    pub preemption: Vec<String>,
    pub unforeseeable: Option<String>,
    pub scheduler_said: Option<String>,
}

impl Case {
    /// What `cargo demo` plays.
    pub const DEMO: [&str; 4] =
        ["taints-on-the-selected-nodes", "pod-slots-full", "requested-not-used", "broad-own-anti-affinity"];

    pub fn all() -> Result<Vec<Self>> {
        let mut folders = sorted_entries(&root())?;
        folders.retain(|path| path.is_dir());
        folders.iter().map(|folder| Self::named(&folder.file_name().unwrap_or_default().to_string_lossy())).collect()
    }

    pub fn named(name: &str) -> Result<Self> {
        let dir = root().join(name);
        let labels =
            fs::read_to_string(dir.join("expected.yaml")).with_context(|| format!("no case is called {name}"))?;
        let expected = serde_saphyr::from_str(&labels).with_context(|| format!("{name}/expected.yaml"))?;
        let mut steps = sorted_entries(&dir)?;
        steps.retain(|path| path.file_name().is_some_and(|file| file.to_string_lossy().starts_with("step-")));
        Ok(Self { name: name.to_owned(), expected, dir, steps })
    }

    /// A control plane on which any case can be played.
    pub async fn cluster() -> Result<Cluster> {
        let api_server_flags = vec!["--enable-admission-plugins=PodNodeSelector".to_owned()];
        Cluster::start_with(Options { api_server_flags, ..Options::default() }).await
    }

    /// Shares jobs out among a few such control planes, and fails with every job's error once all have run.
    pub async fn share<T>(jobs: impl Iterator<Item = T>, run: impl AsyncFn(&Cluster, T) -> Result<()>) -> Result<()> {
        // A job mostly waits for controllers, so even two cores carry three planes.
        let planes: usize = std::env::var("PLANES").map_or(Ok(3), |planes| planes.parse()).context("PLANES")?;
        let jobs = RefCell::new(jobs);
        let next = || jobs.borrow_mut().next();
        let workers = (0..planes.max(1)).map(async |_| {
            let mut errors = Vec::new();
            let Some(first) = next() else { return Ok(errors) };
            let cluster = Self::cluster().await?;
            for job in iter::once(first).chain(iter::from_fn(next)) {
                errors.extend(run(&cluster, job).await.err().map(|error| format!("{error:#}")));
            }
            anyhow::Ok(errors)
        });
        let errors = try_join_all(workers).await?.concat();
        ensure!(errors.is_empty(), "{} failed:\n{}", errors.len(), errors.join("\n"));
        Ok(())
    }

    /// The cluster before [`Case::change`].
    pub fn before(&self) -> PathBuf {
        self.dir.join("before.json.gz")
    }

    /// The last manifest, which gets the workload stuck.
    pub fn change(&self) -> Result<&Path> {
        let manifest = self.steps.iter().rfind(|step| !is_script(step));
        Ok(manifest.with_context(|| format!("{} has no manifest", self.name))?)
    }

    /// The cluster after the last step.
    pub fn dump(&self) -> PathBuf {
        self.dir.join("dump.json.gz")
    }

    /// Empties the cluster and plays every step on it.
    pub async fn play(&self, cluster: &Cluster) -> Result<()> {
        cluster.reset().await?;
        for step in &self.steps {
            play_step(cluster, step).await?;
        }
        Ok(())
    }

    /// Plays the case and saves what the cluster showed. Returns the scheduler's message, if it gave one.
    pub async fn record(&self, cluster: &Cluster) -> Result<Option<String>> {
        cluster.reset().await?;
        for step in &self.steps {
            if step == self.change()? {
                save(&self.before(), &cluster.dump().await?)?;
            }
            play_step(cluster, step).await?;
        }
        let dump = cluster.dump().await?;
        save(&self.dump(), &dump)?;

        let said = each(&dump["items"])
            .filter(|object| self.expected.workload.has_pod(object))
            .filter_map(|pod| condition(pod, "PodScheduled"))
            .find(|scheduled| scheduled["reason"] == "Unschedulable")
            .map(|scheduled| text(&scheduled["message"]).to_owned());
        // The observed field comes last, so that the labels above it keep their layout.
        let path = self.dir.join("expected.yaml");
        let old = fs::read_to_string(&path)?;
        let labels = old.split("schedulerSaid:").next().unwrap_or_default();
        let observed = said.as_deref().map(|said| format!("schedulerSaid: {}\n", Value::from(said)));
        fs::write(&path, format!("{labels}{}", observed.unwrap_or_default()))?;
        Ok(said)
    }
}

async fn play_step(cluster: &Cluster, step: &Path) -> Result<()> {
    let content = fs::read_to_string(step)?;
    let played = async {
        if is_script(step) {
            cluster.sh(&content).await?.ok()?;
        } else {
            cluster.apply(&content).await?;
        }
        cluster.settle().await
    };
    played.await.with_context(|| format!("cannot play {}", step.display()))
}

fn is_script(step: &Path) -> bool {
    step.extension().is_some_and(|extension| extension == "sh")
}

fn save(path: &Path, dump: &Value) -> Result<()> {
    let mut file = GzEncoder::new(File::create(path)?, Compression::best());
    std::io::Write::write_all(&mut file, dump.to_string().as_bytes())?;
    file.finish()?;
    Ok(())
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("cases")
}

fn sorted_entries(dir: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(dir)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
