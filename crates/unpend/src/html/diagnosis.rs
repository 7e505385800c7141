//! The page of diagnoses.

use maud::{Markup, html};
use unpend_api::{DiagnosisStatus, Remedy, SchedulingDiagnosis, State, Zone};
use unpend_diagnose::Caveats;

use super::{bar, document, grid, list, prose};
use crate::{
    node_groups::NodeGroup,
    text::{
        count,
        diagnosis::{
            amounts, assumptions, belongs_in_git, culprit, name, relative_room, scheduler, summary, with_status,
        },
        visible,
    },
};

/// `grids` are those of the first diagnoses, in their order. `remarks` stand in when there is nothing else to say.
pub fn page(
    title: &str,
    diagnoses: &[SchedulingDiagnosis],
    grids: &[Vec<NodeGroup>],
    remarks: &[String],
    caveats: &Caveats,
) -> Markup {
    let all = with_status(diagnoses);
    let body = html! {
        @if !remarks.is_empty() { section { @for remark in remarks { p { (prose(remark)) } } } }
        @if all.len() > 1 {
            section { .scroll { table {
                tr { th { "Workload" } th { "State" } th.n { "Pending" } th { "Reason" } }
                @for (number, (diagnosis, status)) in all.iter().enumerate() {
                    tr {
                        td { a href={ "#w" (number) } { (name(diagnosis)) } } td { (state(status)) }
                        td.n { (status.pending_pods) } td { (status.root_cause.reason) }
                    }
                }
            } } }
        }
        @for (number, (diagnosis, status)) in all.iter().enumerate() {
            section id={ "w" (number) } {
                h2 { (name(diagnosis)) " " (state(status)) }
                (one(status, grids.get(number).map_or(&[], Vec::as_slice)))
            }
        }
        (super::caveats(caveats))
        @let assumed = assumptions(diagnoses);
        @if !assumed.is_empty() { section.muted { (list("Assumed", &assumed)) } }
    };
    document(title, &format!("{} to look at.", count(all.len(), "workload")), body)
}

fn state(status: &DiagnosisStatus) -> Markup {
    html! { span.tag.(if status.state == State::Waiting { "caution" } else { "bad" }) { (status.state) } }
}

fn one(status: &DiagnosisStatus, nodes: &[NodeGroup]) -> Markup {
    let others = status.other_causes.iter().map(|other| format!("{}: {}", count(other.pods, "pod"), other.message));
    html! {
        p.muted { (summary(status)) }
        p.cause { strong { (prose(&status.root_cause.message)) } }
        (list("Look at", &Vec::from_iter(status.root_cause.culprits.iter().map(culprit))))
        (list("Other causes", &Vec::from_iter(others)))
        (list("Not known", &status.unknowns))
        (remedies(&status.remedies))
        @if !status.zones.is_empty() { h3 { "Headroom by zone" } (zones(&status.zones)) }
        @if !nodes.is_empty() { h3 { "Nodes against blockers" } (grid::table(nodes)) }
        @if !status.blockers.is_empty() {
            h3 { "Blockers" }
            .scroll { table {
                tr { th { "Reason" } th.n { "Nodes" } th.n { "Alone on" } th {} }
                @for blocker in &status.blockers {
                    tr { td { (blocker.reason) } td.n { (blocker.nodes) } td.n { (blocker.only_blocker_on) } td { (prose(&blocker.message)) } }
                }
            } }
        }
        @if !status.preemption.message.is_empty() { h3 { "Preemption" } p { (prose(&status.preemption.message)) } }
        @if let Some(said) = scheduler(status) { h3 { "The scheduler said" } p { (prose(&said)) } }
        (list("Left out", &status.omitted))
    }
}

pub(super) fn remedies(remedies: &[Remedy]) -> Markup {
    let code = |text: &str| html! { pre { (Vec::from_iter(text.split_terminator('\n').map(visible)).join("\n")) } };
    html! {
        @if !remedies.is_empty() {
            h3 { "Fixes, best first" }
            ol { @for remedy in remedies { li {
                (prose(&remedy.summary)) " "
                @if remedy.verified { span.tag.good { "verified" } } @else { span.tag.caution { "not verified" } }
                @if let Some(risk) = &remedy.risk { p { strong.caution { "Risk: " } (prose(risk)) } }
                @if let Some(command) = &remedy.command { (code(command)) }
                @if let Some(patch) = &remedy.patch {
                    details open[remedy.command.is_none() || belongs_in_git(remedy)] { summary { "In the manifest" } (code(patch)) }
                }
            } } }
        }
    }
}

fn zones(zones: &[Zone]) -> Markup {
    html! {
        .scroll { table {
            tr {
                th { "Zone" } th.n { "Eligible nodes" } th { "Room, by resources alone" } th { "Free" }
                th { "Most on a node" } th { "Blocked by" }
            }
            @for zone in zones {
                @let tone = if zone.blocked_by.is_some() { "caution" } else { "good" };
                tr {
                    td.name { (zone.name) } td.n { (zone.eligible_nodes) " of " (zone.nodes) }
                    td.wide { .gauge { (bar(relative_room(zone, zones), tone, None)) span.room { (count(zone.room_for, "pod")) } } }
                    td { (amounts(zone, &zone.free)) } td { (amounts(zone, &zone.largest_free)) }
                    td.bad { @if let Some(reason) = zone.blocked_by { (reason) } }
                }
            }
        } }
    }
}
