//! A diagnosis for a person under pressure: the cause, then the fixes, then the picture.

use itertools::Itertools;
use unpend_api::{Agreement, Culprit, DiagnosisStatus, Quantities, Reason, Remedy, SchedulingDiagnosis, State, Zone};
use unpend_diagnose::capacity::{rounded, share};
use unpend_model::Resource;

use super::{BAD, BOLD, CAUTION, CODE, Column, DIM, GOOD, Page, Span, Table, bar, count, paint, plain};

/// The rest have only their row in the summary.
const MOST_IN_FULL: usize = 10;

/// Several diagnoses end in a summary, since the end is what stays on the screen.
pub fn write(page: &mut Page, diagnoses: &[SchedulingDiagnosis]) {
    let all = with_status(diagnoses);
    all.iter().take(MOST_IN_FULL).for_each(|(diagnosis, status)| one(page, diagnosis, status));
    if all.len() > 1 {
        let cut = if all.len() > MOST_IN_FULL {
            format!("; the first {MOST_IN_FULL} are above, and any other can be named")
        } else {
            String::new()
        };
        page.heading(&format!("{}{cut}", count(all.len(), "workload")));
        let titles = [
            Column::text("WORKLOAD"),
            Column::text("STATE").spare(1),
            Column::figure("PENDING"),
            Column::prose("CAUSE"),
        ];
        let mut table = Table::new(titles);
        for (diagnosis, status) in &all {
            table.row([
                plain(name(diagnosis)),
                state(status),
                plain(status.pending_pods),
                plain(&status.root_cause.message),
            ]);
        }
        table.write(page);
    }
    page.footnote("Assumed", &assumptions(diagnoses));
}

fn state(status: &DiagnosisStatus) -> Span {
    paint(if status.state == State::Waiting { CAUTION } else { BAD }.bold(), status.state)
}

fn one(page: &mut Page, diagnosis: &SchedulingDiagnosis, status: &DiagnosisStatus) {
    page.gap();
    let title = paint(BOLD, name(diagnosis)) + plain(" is ") + state(status);
    page.paragraph(plain(""), title + plain(format!(": {}", summary(status))));
    page.gap();
    page.paragraph(label("Cause"), paint(BOLD, &status.root_cause.message));
    let culprits = status.root_cause.culprits.iter().map(culprit);
    labelled(page, "Look at", culprits);
    labelled(page, "Also", status.other_causes.iter().map(|it| format!("{}: {}", count(it.pods, "pod"), it.message)));
    labelled(page, "Not known", status.unknowns.iter().cloned());
    remedies(page, &status.remedies);
    page.gap();
    zones(page, &status.zones);
    page.gap();
    blockers(page, status);
    page.gap();
    labelled(page, "Preemption", Some(status.preemption.message.clone()).filter(|message| !message.is_empty()));
    labelled(page, "Scheduler", scheduler(status));
    labelled(page, "Left out", status.omitted.iter().cloned());
}

/// The best comes with its edit for Git as well; `-o yaml` has that for all.
pub(super) fn remedies(page: &mut Page, remedies: &[Remedy]) {
    for (number, remedy) in (1..).zip(remedies) {
        let proof = if remedy.verified { paint(GOOD, "[verified]") } else { paint(CAUTION, "[not verified]") };
        page.gap();
        page.paragraph(label(&format!("Fix {number}")), plain(&remedy.summary) + plain(" ") + proof);
        if let Some(risk) = &remedy.risk {
            page.paragraph(label("") + paint(CAUTION, "Risk: "), plain(risk));
        }
        if belongs_in_git(remedy) {
            patch(page, remedy);
            command(page, remedy);
        } else {
            command(page, remedy);
            if number == 1 || remedy.command.is_none() {
                patch(page, remedy);
            }
        }
    }
}

/// Whether a GitOps tool would undo the command.
pub fn belongs_in_git(remedy: &Remedy) -> bool {
    remedy.risk.iter().chain([&remedy.summary]).any(|text| text.contains("make the edit in Git"))
}

fn command(page: &mut Page, remedy: &Remedy) {
    let Some(command) = &remedy.command else { return };
    // Indentation would become part of a here-document, or of a quoted text that spans lines.
    let closes_its_quotes = |line: &str| line.matches('\'').count().is_multiple_of(2) && !line.contains("\\'");
    let may_indent =
        command.lines().count() == 1 || (!command.contains("<<") && command.lines().all(closes_its_quotes));
    verbatim(page, if may_indent { label("") } else { plain("") }, command);
}

fn patch(page: &mut Page, remedy: &Remedy) {
    if let Some(patch) = &remedy.patch {
        page.line(label("") + paint(DIM, "In the manifest:"));
        verbatim(page, label("") + plain("  "), patch);
    }
}

/// Never wrapped, so that it can be pasted.
fn verbatim(page: &mut Page, indent: Span, code: &str) {
    code.split_terminator('\n').for_each(|line| page.line(indent.clone() + paint(CODE, line)));
}

pub(super) fn label(word: &str) -> Span {
    paint(DIM, format!("  {word:<11}"))
}

pub(super) fn labelled(page: &mut Page, word: &str, sentences: impl IntoIterator<Item = String>) {
    for (number, sentence) in sentences.into_iter().enumerate() {
        page.paragraph(label(if number == 0 { word } else { "" }), plain(sentence));
    }
}

fn zones(page: &mut Page, zones: &[Zone]) {
    let mut table = Table::new([
        Column::text("ZONE"),
        Column::figure("ELIGIBLE"),
        Column::text("").spare(2),
        Column::figure("ROOM FOR"),
        Column::text("FREE").spare(3),
        Column::text("MOST ON A NODE").spare(1),
        Column::text("BLOCKED BY"),
    ]);
    for zone in zones {
        table.row([
            plain(&zone.name),
            plain(format!("{} of {}", zone.eligible_nodes, zone.nodes)),
            bar(relative_room(zone, zones), if zone.blocked_by.is_some() { CAUTION } else { GOOD }),
            plain(count(zone.room_for, "pod")),
            plain(amounts(zone, &zone.free)),
            plain(amounts(zone, &zone.largest_free)),
            zone.blocked_by.map(|reason| paint(BAD, reason)).unwrap_or_default(),
        ]);
    }
    table.write(page);
}

fn blockers(page: &mut Page, status: &DiagnosisStatus) {
    let columns = [Column::text("BLOCKER"), Column::figure("NODES"), Column::figure("ALONE ON"), Column::prose("")];
    let mut table = Table::new(columns);
    for blocker in &status.blockers {
        let style = if blocker.reason == status.root_cause.reason { BOLD } else { anstyle::Style::new() };
        table.row([
            paint(style, blocker.reason),
            plain(blocker.nodes),
            plain(blocker.only_blocker_on),
            plain(&blocker.message),
        ]);
    }
    table.write(page);
}

pub fn with_status(diagnoses: &[SchedulingDiagnosis]) -> Vec<(&SchedulingDiagnosis, &DiagnosisStatus)> {
    diagnoses.iter().filter_map(|diagnosis| Some((diagnosis, diagnosis.status.as_ref()?))).collect()
}

pub fn assumptions(diagnoses: &[SchedulingDiagnosis]) -> Vec<String> {
    with_status(diagnoses).iter().flat_map(|(_, status)| &status.assumptions).unique().cloned().collect()
}

pub fn name(diagnosis: &SchedulingDiagnosis) -> String {
    let (workload, namespace) = (&diagnosis.spec.workload, diagnosis.metadata.namespace.as_deref().unwrap_or_default());
    format!("{} {namespace}/{}", workload.kind, workload.name)
}

/// `2 pods pending (InsufficientResources, Fragmentation)`.
pub fn summary(status: &DiagnosisStatus) -> String {
    let cause = &status.root_cause;
    let codes = [cause.reason.as_str()].into_iter().chain(cause.pattern.as_deref()).join(", ");
    match (status.state, cause.reason) {
        (State::Blocking, _) => format!("it keeps other namespaces' pods pending ({codes})"),
        (_, Reason::PodCreationRefused) => format!("its pods cannot be created ({codes})"),
        _ => format!("{} pending ({codes})", count(status.pending_pods, "pod")),
    }
}

pub fn culprit(culprit: &Culprit) -> String {
    let name = culprit.namespace.iter().chain([&culprit.name]).join("/");
    format!("{} {name}{}", culprit.kind, culprit.field.iter().map(|field| format!(", {field}")).join(""))
}

pub fn scheduler(status: &DiagnosisStatus) -> Option<String> {
    let verdict = match status.scheduler.agreement {
        Agreement::Agrees => " The simulation agrees.",
        Agreement::Disagrees => " The simulation disagrees.",
        Agreement::NotCompared => "",
    };
    // What follows the first sentence is about preemption, which has a line of its own.
    let said = status.scheduler.message.split_inclusive(". ").next()?.trim_end();
    Some(format!("\"{said}\"{verdict}"))
}

/// Against the zone that has the most.
pub fn relative_room(zone: &Zone, zones: &[Zone]) -> f64 {
    share(zone.room_for.into(), zones.iter().map(|zone| zone.room_for).max().unwrap_or(0).into())
}

/// CPU, memory, and the resource that runs out first if it is another.
pub fn amounts(zone: &Zone, quantities: &Quantities) -> String {
    let names = ["cpu", "memory"].into_iter().chain(zone.limited_by.as_deref()).unique();
    let amount = |name: &str| {
        let resource = Resource::from(name);
        Some(format!("{} {name}", rounded(&resource, resource.amount(quantities.get(name)?.parse().ok()?))))
    };
    names.filter(|_| zone.eligible_nodes > 0).filter_map(amount).join(", ")
}
