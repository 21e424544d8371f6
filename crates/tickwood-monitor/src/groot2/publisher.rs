//! The observer that Groot2, and `tickwood view --connect`, can watch.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tickwood::observer::Writer;
use tickwood::outline::{EntryId, EntryRef, NodeId, NodeRef, Outline};
use tickwood::{Answer, Instance, Observer, Snapshot, Status, TickError, Value};

use super::requests::Board;
use super::server::Server;
use super::{WAS, btlog, check_size};
use crate::Error;

/// An observer that serves the tree, its statuses and its entries in Groot2's protocol.
///
/// It only reports: no client can set a breakpoint, force a result or delay a tick. Dropping it frees the port.
///
/// ```
/// use std::time::Duration;
/// use tickwood::Registry;
/// use tickwood_monitor::Publisher;
///
/// let mut instance = Registry::new().parse(r#"<Sleep msec="5"/>"#)?.instance();
/// let mut publisher = Publisher::bind(0, &instance)?;
/// println!("tickwood view --connect {}", publisher.address());
/// instance.tick_observed(&mut (), Duration::ZERO, &mut publisher)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Publisher {
    board: Arc<Board>,
    server: Server,
    /// These wait for the end of the tick, so that it takes each lock at most once.
    writes: Vec<(EntryId, Option<Value>)>,
    changes: Vec<(NodeId, Status)>,
}

impl Publisher {
    /// The port that Groot2 tries first.
    pub const DEFAULT_PORT: u16 = 1667;

    /// Listens on this machine's loopback address. Port 0 is any free one.
    pub fn bind<C: 'static>(port: u16, instance: &Instance<C>) -> Result<Self, Error> {
        Self::bind_to((Ipv4Addr::LOCALHOST, port).into(), instance)
    }

    /// Listens on any address. The protocol has no password, so whoever can connect can read every entry.
    pub fn bind_to<C: 'static>(address: SocketAddr, instance: &Instance<C>) -> Result<Self, Error> {
        let outline = instance.tree().outline();
        check_size(outline)?;
        let board = Arc::new(Board::new(outline.clone()));
        for node in outline.nodes() {
            board.statuses[node.id().index()].store(instance.status(node.id()) as u8, Ordering::Relaxed);
        }
        board.values().extend(
            outline.entries().filter_map(|entry| Some((entry.id(), instance.value(entry.id())?.clone()))),
        );
        let server = Server::start(crate::listen(address)?, board.clone())
            .map_err(|error| Error::Other(error.to_string()))?;
        Ok(Self { board, server, writes: Vec::new(), changes: Vec::new() })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.server.address
    }

    #[inline]
    fn publish(&mut self) {
        if !self.writes.is_empty() {
            self.publish_writes();
        }
        if !self.changes.is_empty() {
            self.publish_changes();
        }
    }

    fn publish_writes(&mut self) {
        let mut values = self.board.values();
        for (entry, value) in self.writes.drain(..) {
            match value {
                Some(value) => values.insert(entry, value),
                None => values.remove(&entry),
            };
        }
    }

    fn publish_changes(&mut self) {
        /// Older ones are dropped, if no client collects them.
        const MOST_KEPT: usize = 100_000;
        let (start, records) = &mut *self.board.recorded();
        let time = start.elapsed();
        records.extend(
            self.changes.drain(..).map(|(node, to)| btlog::record(time, self.board.outline.node(node), to)),
        );
        records.drain(..records.len().saturating_sub(MOST_KEPT));
    }
}

impl Observer for Publisher {
    #[inline]
    fn status_changed(&mut self, node: NodeRef<'_>, from: Status, to: Status) {
        let byte = if to == Status::Idle { WAS + from as u8 } else { to as u8 };
        self.board.statuses[node.id().index()].store(byte, Ordering::Relaxed);
        if self.board.is_recording.load(Ordering::Relaxed) {
            self.changes.push((node.id(), to));
        }
    }

    #[inline]
    fn entry_written(&mut self, writer: Writer<'_>, entry: EntryRef<'_>, value: Option<&Value>) {
        self.writes.push((entry.id(), value.cloned()));
        if let Writer::Host = writer {
            // No tick need follow.
            self.publish_writes();
        }
    }

    #[inline]
    fn tick_ended(&mut self, _: &Outline, _: Result<Answer, &TickError>) {
        self.publish();
    }

    fn tree_halted(&mut self, _: &Outline, _: bool, _: Duration) {
        self.publish();
    }

    fn clean_ups_ticked(&mut self, _: &Outline, _: u64, _: Duration, _: Option<&TickError>) {
        self.publish();
    }

    fn restored(&mut self, tree: &Outline, sketch: &Snapshot) {
        sketch
            .statuses(tree)
            .for_each(|(node, status)| self.status_changed(tree.node(node), Status::Idle, status));
        let entries = sketch.entries(tree).into_iter().flatten();
        self.writes
            .extend(entries.map(|(entry, stored)| (entry, stored.and_then(|stored| tree.load(stored).ok()))));
        self.publish();
    }
}
