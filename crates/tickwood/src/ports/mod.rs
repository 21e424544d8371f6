//! What is behind `#[derive(Ports)]`. Only bindings for other languages and tools need this module.

mod binder;
mod handles;
mod keys;

pub use binder::Binder;
pub(crate) use binder::{Given, Source};
pub use handles::{InOut, Input, Output, Setting, Written};
pub(crate) use keys::{KeyPort, Watch};

use crate::Data;
pub use crate::description::{Direction, PortInfo};
pub use crate::evaluate::Code;
use crate::prelude::*;

/// The ports of a node: a struct with `#[derive(Ports)]`, `()`, one port, or a tuple of ports.
///
/// ```
/// use tickwood::{Input, Output, Ports, Setting};
///
/// #[derive(Ports)]
/// struct Drive {
///     /// Where to go. This comment goes into the model for Groot2.
///     goal: Input<String>,
///     #[port(default = 0.5)]
///     speed: Input<f64>,
///     /// The XML may leave this one out.
///     limit: Option<Input<f64>>,
///     /// Known when the tree loads.
///     #[port(name = "server_name", default = "navigator")]
///     server: Setting<String>,
///     travelled: Output<f64>,
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not describe the ports of a node",
    note = "put `#[derive(Ports)]` on a struct of `Input`, `Output`, `InOut` and `Setting` fields"
)]
pub trait Ports: Sized + Send + Sync + 'static {
    /// Describes each port.
    fn declare() -> PortList;

    /// Connects each port to what one node gives it. `None` means that an error has been reported.
    fn bind(binder: &mut Binder<'_, '_>) -> Option<Self>;

    /// The setup for an [`Action`](crate::Action) or a [`Control`](crate::control::Control) that is
    /// nothing but its ports.
    fn setup(self) -> crate::Outcome<Self> {
        Ok(self)
    }
}

/// A type that a field of a [`Ports`] struct can have.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a port",
    label = "wrap this type in `Input`, `Output`, `InOut` or `Setting`",
    note = "an optional port is `Option<Input<T>>`"
)]
pub trait Port: Sized + Send + Sync + 'static {
    /// Describes the port.
    fn declare(name: &'static str) -> PortInfo;

    /// Connects the port at `index` of the node's list. `None` means that an error has been reported.
    fn bind(binder: &mut Binder<'_, '_>, index: usize) -> Option<Self>;
}

/// The ports of one type of node, in order.
pub type PortList = Vec<PortInfo>;

impl<P: Port> Port for Option<P> {
    fn declare(name: &'static str) -> PortInfo {
        P::declare(name).optional()
    }

    fn bind(binder: &mut Binder<'_, '_>, index: usize) -> Option<Self> {
        if binder.is_absent(index) { Some(None) } else { P::bind(binder, index).map(Some) }
    }
}

impl Ports for () {
    fn declare() -> PortList {
        Vec::new()
    }

    fn bind(_: &mut Binder<'_, '_>) -> Option<Self> {
        Some(())
    }
}

// These have no names of their own; `Registered::ports` gives them.
macro_rules! unnamed_ports {
    ($($port:ident),*) => {$(
        impl<T: Data> Ports for $port<T> {
            fn declare() -> PortList {
                vec![<Self as Port>::declare("")]
            }

            fn bind(binder: &mut Binder<'_, '_>) -> Option<Self> {
                Port::bind(binder, 0)
            }
        }
    )*};
    ($(($($port:ident $index:tt),*)),*) => {$(
        impl<$($port: Port),*> Ports for ($($port,)*) {
            fn declare() -> PortList {
                vec![$($port::declare("")),*]
            }

            fn bind(binder: &mut Binder<'_, '_>) -> Option<Self> {
                let bound = ($($port::bind(binder, $index),)*);
                Some(($(bound.$index?,)*))
            }
        }
    )*};
}

unnamed_ports!(Input, Output, InOut, Setting);
unnamed_ports!((A 0, B 1), (A 0, B 1, C 2));
