//! The commands and their flags.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, error::ErrorKind};
use unpend_live::Access;
use unpend_model::LabelSelector;
use unpend_sim::SchedulerConfig;

use crate::{command, output::Format, selector};

const AFTER_HELP: &str =
    "Exit status: 0 nothing is wrong, 1 something is stuck or was found, 2 no answer could be given.
Only `controller` ever writes to the cluster.";

/// Says why a pod is Pending, who or what is to blame, and which change fixes it
#[derive(Parser)]
#[command(name = "unpend", version, after_help = AFTER_HELP, max_term_width = 120)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub diagnose: command::diagnose::Args,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum Command {
    /// Why is it stuck, and what will fix it? This is the default
    Diagnose(command::diagnose::Args),
    /// Node by node: why not there, or why there?
    Explain(command::explain::Args),
    /// What is allocatable, requested, limited, used and free, by zone and node?
    Capacity(command::capacity::Args),
    /// What would be stuck after this change?
    Check(command::check::Args),
    /// What runs today but is at risk?
    Audit(command::audit::Args),
    /// Write what a diagnosis needs, and nothing else, to standard output, for --from
    Snapshot,
    /// Run the operator, which keeps a SchedulingDiagnosis for each stuck workload
    Controller(command::controller::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// The flags that mean the same to every command.
#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Look at this namespace [default: the context's; with --from, all]
    #[arg(short, long, global = true)]
    pub namespace: Option<String>,
    /// Look at every namespace
    #[arg(short = 'A', long, global = true)]
    pub all_namespaces: bool,
    /// Only pods with these labels, such as app=web,tier!=cache; for capacity, only such nodes
    #[arg(short = 'l', long, global = true, value_parser = selector::parse)]
    pub selector: Option<LabelSelector>,
    /// The form of the answer; html is for diagnose, check, capacity and audit
    #[arg(short, long, global = true, value_name = "FORMAT", default_value = "text")]
    pub output: Format,
    /// Read a saved cluster: a file, a folder or - (JSON, YAML or `kubectl describe nodes` text; gzip). Repeatable
    #[arg(long, global = true, value_name = "PATH")]
    pub from: Vec<PathBuf>,
    /// The cluster's KubeSchedulerConfiguration, if it is not the default
    #[arg(long, global = true, value_name = "FILE")]
    pub scheduler_config: Option<PathBuf>,
    /// The kubeconfig file to use
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig context to use
    #[arg(long, global = true)]
    context: Option<String>,
    /// Act as this user
    #[arg(long = "as", global = true, value_name = "USER")]
    as_user: Option<String>,
    /// Act as a member of this group. Repeatable
    #[arg(long = "as-group", global = true, value_name = "GROUP")]
    as_groups: Vec<String>,
}

impl Cli {
    /// Exits on a usage error, with status 2, and after printing help.
    pub fn read() -> Self {
        let program = std::env::args_os().next().unwrap_or_default();
        let is_plugin = Path::new(&program).file_stem().is_some_and(|name| name == "kubectl-unpend");
        let mut command = Self::command().bin_name(if is_plugin { "kubectl unpend" } else { "unpend" });
        let cli = Self::from_arg_matches(&command.get_matches_mut()).unwrap_or_else(|error| error.exit());
        // Of a global flag on both sides of the command, clap keeps only what follows it.
        let is_from = |word: &OsString| word == "--from" || word.as_encoded_bytes().starts_with(b"--from=");
        if std::env::args_os().filter(is_from).count() > cli.common.from.len() {
            command.error(ErrorKind::ArgumentConflict, "give every --from after the command").exit();
        }
        cli
    }
}

impl Common {
    pub fn scheduler(&self) -> anyhow::Result<SchedulerConfig> {
        Ok(self.scheduler_config.as_deref().map(unpend_scheduler_config::read).transpose()?.unwrap_or_default())
    }

    pub fn access(&self) -> Access {
        Access {
            kubeconfig: self.kubeconfig.clone(),
            context: self.context.clone(),
            as_user: self.as_user.clone(),
            as_groups: self.as_groups.clone(),
        }
    }
}
