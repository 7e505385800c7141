//! Loads the cluster that a command is about, from the API server or from files.

use std::{collections::BTreeMap, mem::ManuallyDrop, time::Duration};

use anyhow::Result;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use tokio::runtime::Runtime;
use unpend_diagnose::Settings;
use unpend_ingest::{Wire, files};
use unpend_live::Connection;
use unpend_model::{Cluster, Resources, Time};
use unpend_sim::SchedulerConfig;

use crate::args::Common;

pub struct Input {
    /// The process is about to end, and freeing a large cluster object by object would only delay that.
    pub cluster: ManuallyDrop<Cluster>,
    /// From `-n`, or else the kubeconfig's context. Saved input has no context.
    pub namespace: Option<String>,
    live: Option<(Runtime, Connection)>,
}

impl Input {
    pub fn load(common: &Common) -> Result<Self> {
        Self::load_showing(common, &mut |_| ())
    }

    /// `each` sees every object as it is read.
    pub fn load_showing(common: &Common, each: &mut dyn FnMut(&Wire)) -> Result<Self> {
        if !common.from.is_empty() {
            let sizes =
                common.from.iter().map(|path| path.metadata().ok().filter(|it| it.is_file()).map(|it| it.len()));
            let progress = Progress::start(sizes.sum())?;
            let cluster = files::read_cluster(&common.from, &|bytes| progress.0.inc(bytes as u64), each)?;
            return Ok(Self { cluster: ManuallyDrop::new(cluster), namespace: common.namespace.clone(), live: None });
        }
        let runtime = Runtime::new()?;
        let progress = Progress::spinner("Connecting")?;
        let connection = runtime.block_on(Connection::open(&common.access()))?;
        let namespace = common.namespace.as_deref().unwrap_or(connection.namespace()).to_owned();
        let report = |kind: unpend_model::Kind, count| {
            progress.0.set_message(format!("Reading {}: {} objects so far", kind.plural(), HumanCount(count as u64)));
        };
        let cluster = runtime.block_on(connection.load_wires(&namespace, report, each))?;
        Ok(Self { cluster: ManuallyDrop::new(cluster), namespace: Some(namespace), live: Some((runtime, connection)) })
    }

    pub fn settings(&self, scheduler: SchedulerConfig) -> Settings {
        let now = self.live.as_ref().map(|_| Time(jiff::Timestamp::now().as_second()));
        Settings { now, scheduler: scheduler.into(), ..Settings::default() }
    }

    /// What each node really uses, if there is a metrics server to ask.
    pub fn node_usage(&self) -> Option<BTreeMap<String, Resources>> {
        let (runtime, connection) = self.live.as_ref()?;
        runtime.block_on(connection.node_usage())
    }
}

/// Drawn on standard error only if that is a terminal, and wiped when dropped.
pub struct Progress(pub ProgressBar);

impl Progress {
    pub fn spinner(message: &'static str) -> Result<Self> {
        let progress = Self::new(ProgressBar::no_length(), "{spinner} {wide_msg}")?;
        progress.0.set_message(message);
        Ok(progress)
    }

    pub fn counting(message: &'static str, total: usize) -> Result<Self> {
        Self::new(ProgressBar::new(total as u64).with_message(message), "{msg} {wide_bar} {human_pos}/{human_len}")
    }

    fn start(bytes: Option<u64>) -> Result<Self> {
        match bytes {
            Some(total) => Self::new(ProgressBar::new(total), "Reading {wide_bar} {bytes}/{total_bytes}"),
            None => Self::new(ProgressBar::no_length(), "{spinner} Reading {bytes}"),
        }
    }

    fn new(bar: ProgressBar, template: &str) -> Result<Self> {
        bar.set_style(ProgressStyle::with_template(template)?);
        bar.enable_steady_tick(Duration::from_millis(120));
        Ok(Self(bar))
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
