//! Lists and watches a cluster into the model.
//!
//! Feeds do the I/O, one for each kind, and pass undecoded objects to one store, which converts and applies them.
//! The command line reads each feed once ([`Connection::load`]); the operator keeps them running ([`Mirror`]).

mod connection;
mod error;
mod feed;
mod list;
mod load;
mod mirror;
mod request;
mod retry;
mod store;
mod usage;
mod watch;
mod wire;

pub use connection::{Access, Connection};
pub use error::{Error, RequestError};
pub use mirror::Mirror;
pub use retry::Backoff;
pub use store::{KindState, Sync, View};
