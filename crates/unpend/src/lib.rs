//! The command line: arguments, input, and answers for people and for programs.

mod args;
mod command;
mod html;
mod input;
mod node_groups;
mod output;
mod report;
mod scope;
mod selector;
mod target;
mod text;

use std::{io::Write, process::ExitCode};

use anyhow::Result;
use unpend_diagnose::parallel;

use crate::args::{Cli, Command};

/// Runs the command in this process's arguments.
pub fn main() -> ExitCode {
    let outcome = run(Cli::read()).unwrap_or_else(|error| {
        // With standard error gone as well, the exit status is all that is left to say it with.
        writeln!(anstream::stderr(), "{}", text::error(&format!("{error:#}"))).ok();
        Outcome::Unanswered
    });
    ExitCode::from(outcome as u8)
}

fn run(Cli { command, diagnose, common }: Cli) -> Result<Outcome> {
    match command.unwrap_or(Command::Diagnose(diagnose)) {
        Command::Diagnose(args) => command::diagnose::run(&args, &common),
        Command::Explain(args) => command::explain::run(&args, &common),
        Command::Capacity(args) => command::capacity::run(&args, &common),
        Command::Check(args) => command::check::run(&args, &common),
        Command::Audit(args) => command::audit::run(&args, &common),
        Command::Snapshot => command::snapshot::run(&common),
        Command::Controller(args) => command::controller::run(&args, &common),
        Command::Completions { shell } => command::completions::run(shell),
    }
}

/// The exit status.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    NothingWrong = 0,
    Found = 1,
    Unanswered = 2,
}

impl Outcome {
    fn found_if(is_found: bool) -> Self {
        if is_found { Self::Found } else { Self::NothingWrong }
    }
}
