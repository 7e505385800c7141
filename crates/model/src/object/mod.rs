//! What we keep of each kind of object.

mod devices;
mod meta;
mod node;
mod pod;
mod pod_spec;
mod policy;
mod storage;
mod workload;

pub use devices::*;
pub use meta::*;
pub use node::*;
pub use pod::*;
pub use pod_spec::*;
pub use policy::*;
pub use storage::*;
pub use workload::*;
