//! The closed lists of words that a diagnosis uses.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Declares an enum that is stored, and displayed, as its variant's name.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum $name { $($(#[$variant_doc])* $variant,)+ }

        impl $name {
            /// The word as it is stored.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => stringify!($variant),)+ }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

words! {
    /// Why pods have no node.
    Reason {
        NodeCordoned,
        UntoleratedTaint,
        /// A node selector or node affinity.
        NodeSelector,
        HostPort,
        InsufficientResources,
        TooManyPods,
        /// A claim that is missing, unbound, unbindable or in use, or has no storage left.
        VolumeClaim,
        VolumeTopology,
        VolumeLimit,
        TopologySpread,
        PodAffinity,
        /// The pod's own term.
        PodAntiAffinity,
        /// Another pod's term.
        ExistingPodAntiAffinity,
        DeviceClaim,
        NoNodes,
        SchedulingGate,
        NoScheduler,
        /// Quota or admission refuses the pod, so there is none to schedule.
        PodCreationRefused,
        #[default]
        Unexplained,
    }
}

words! {
    /// Whether a person has to act.
    State {
        /// Nothing under way will place the pods.
        #[default]
        Blocked,
        /// A gate holds the pods, or a scale-up, preemption, provisioning or retry is due.
        Waiting,
        /// This workload's own rule keeps pods of other namespaces Pending.
        Blocking,
    }
}

words! {
    /// Whether evicting pods of lower priority would make room.
    PreemptionVerdict {
        Helps,
        NeedsHigherPriority,
        #[default]
        CannotHelp,
        Disabled,
        InProgress,
    }
}

words! {
    /// How the simulation compares with the scheduler's own message.
    Agreement {
        Agrees,
        Disagrees,
        #[default]
        NotCompared,
    }
}
