//! A priority at which the scheduler evicts others.

use serde_json::json;
use unpend_model::{Key, Kind, Object, PriorityClass};
use unpend_sim::preemption::HIGHEST_USER_PRIORITY;

use super::{
    Stall, command,
    plan::{Harm, Plan, Step},
};

pub fn raise(stall: &Stall, needed: i32) -> Option<Plan> {
    let classes = &stall.plan.world.priority_classes;
    let suitable = |class: &&std::sync::Arc<PriorityClass>| {
        !class.never_preempts && (needed..=HIGHEST_USER_PRIORITY).contains(&class.value)
    };
    let existing = classes.sorted().into_iter().filter(suitable).min_by_key(|class| class.value);
    let class = match existing {
        Some(class) => (**class).clone(),
        None => {
            let key = Key::global(format!("priority-{needed}").replace("--", "-minus-"));
            classes.get(&key).is_none().then_some(PriorityClass {
                key,
                value: needed,
                is_default: false,
                never_preempts: false,
            })?
        }
    };
    let (key, value) = (class.key.clone(), class.value);
    let step = match existing {
        Some(_) => {
            Step::new("priority", Harm::Eviction, format!("Set priorityClassName to {} (priority {value})", key.name))
        }
        // Admission learns of a new class a moment after it is created.
        None => Step::new(
            "priority",
            Harm::Eviction,
            format!(
                "Give {} priority {value}, through a new PriorityClass {}",
                command::its_pods(&stall.plan.draft),
                key.name
            ),
        )
        .running(
            command::kubectl(&key, ["create", "priorityclass", &key.name, &format!("--value={value}")])
                + " &&\nsleep 2",
        )
        .manifest(command::manifest(Kind::PriorityClass, &key, json!({"value": value}))),
    };
    let mut plan = stall.plan.editing(step, |spec| spec.priority_class = Some(key.name.clone()));
    plan.world.apply(Object::PriorityClass(Box::new(class)));
    Some(plan)
}
