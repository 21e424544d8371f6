//! What a publisher knows of its tree, and its answer to each request.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Instant, SystemTime};

use hashbrown::HashMap;
use tickwood::Value;
use tickwood::outline::{EntryId, NodeId, NodeKind, NodeRef, Outline};
use tickwood_analysis::json::readable;

use super::PROTOCOL;
use super::zmtp::Frames;

/// Shared between the ticking thread and the clients'. No lock is held while a socket is read or written.
pub(super) struct Board {
    pub(super) outline: Arc<Outline>,
    /// By node, as the protocol has them.
    pub(super) statuses: Box<[AtomicU8]>,
    values: Mutex<HashMap<EntryId, Value>>,
    pub(super) is_recording: AtomicBool,
    /// When recording began, and the changes that no client has collected.
    recorded: Mutex<(Instant, VecDeque<[u8; 9]>)>,
    uuid: [u8; 16],
    /// Made for the first client, so that a program that nobody watches does not pay for it.
    index: OnceLock<Index>,
}

struct Index {
    xml: String,
    /// Each subtree call's nodes together, main first.
    order: Vec<NodeId>,
    blackboards: HashMap<String, Vec<EntryId>>,
}

pub(super) fn refusal(message: &str) -> Frames {
    vec![b"error".into(), message.into()]
}

impl Board {
    pub(super) fn new(outline: Arc<Outline>) -> Self {
        Self {
            statuses: outline.nodes().map(|_| AtomicU8::new(0)).collect(),
            outline,
            values: Mutex::default(),
            is_recording: AtomicBool::new(false),
            recorded: Mutex::new((Instant::now(), VecDeque::new())),
            uuid: uuid::Uuid::new_v4().into_bytes(),
            index: OnceLock::new(),
        }
    }

    pub(super) fn values(&self) -> MutexGuard<'_, HashMap<EntryId, Value>> {
        self.values.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn recorded(&self) -> MutexGuard<'_, (Instant, VecDeque<[u8; 9]>)> {
        self.recorded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn answer(&self, request: &[Vec<u8>]) -> Frames {
        let Some((header @ [_, kind, _, _, _, _], rest)) =
            request.split_first().map(|(header, rest)| (&header[..], rest))
        else {
            return refusal("wrong request header");
        };
        let body = match (kind, rest) {
            (b'T', _) => Some(self.index().xml.clone().into_bytes()),
            (b'S', _) => Some(self.index().order.iter().flat_map(|&node| self.status_record(node)).collect()),
            (b'B', [names]) => match self.blackboards(&String::from_utf8_lossy(names)) {
                Ok(dump) => Some(dump),
                Err(problem) => return refusal(&problem),
            },
            (b'r', [word]) => self.switch_recording(word),
            (b't', _) => {
                let records = std::mem::take(&mut self.recorded().1);
                Some(records.into_iter().flatten().collect())
            }
            (b'B' | b'r', _) => return refusal("must be 2 parts message"),
            (b'I' | b'R' | b'U', _) => {
                return refusal(
                    "Tickwood's publisher only reports: it sets no breakpoint and forces no result",
                );
            }
            // There are no hooks to list, remove or disable.
            (b'D', _) => Some(b"[]".into()),
            (b'A' | b'X', _) => None,
            _ => return refusal("Request not recognized"),
        };
        [[&[PROTOCOL], &header[1..], &self.uuid].concat()].into_iter().chain(body).collect()
    }

    fn status_record(&self, node: NodeId) -> [u8; 3] {
        let [low, high] = (self.outline.node(node).number() as u16).to_le_bytes();
        [low, high, self.statuses[node.index()].load(Ordering::Relaxed)]
    }

    fn switch_recording(&self, word: &[u8]) -> Option<Vec<u8>> {
        match word {
            b"start" => *self.recorded() = (Instant::now(), VecDeque::new()),
            b"stop" => {}
            _ => return None,
        }
        self.is_recording.store(word == b"start", Ordering::Relaxed);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        (word == b"start").then(|| now.as_micros().to_string().into_bytes())
    }

    /// Whatever is empty is nil. A subtree's blackboard brings the main one, as `ROOT`.
    fn blackboards(&self, names: &str) -> Result<Vec<u8>, String> {
        let (known, main) = (&self.index().blackboards, self.outline.id_or_default());
        let mut asked: BTreeMap<_, _> =
            names.split(';').filter_map(|name| Some((name, known.get(name)?))).collect();
        if asked.keys().any(|name| *name != main) && asked.insert("ROOT", &known[main]).is_some() {
            return Err("blackboard dump request: a tree or a subtree call is named `ROOT`".into());
        }
        let dump = |entries: &[EntryId]| {
            let entry = |id: &EntryId| {
                let value = self.values().get(id).cloned();
                (self.outline.entry(*id).key(), value.map(|value| readable(&value, &self.outline)))
            };
            Some(entries.iter().map(entry).collect::<BTreeMap<_, _>>()).filter(|entries| !entries.is_empty())
        };
        let dumps: BTreeMap<_, _> = asked.into_iter().map(|(name, entries)| (name, dump(entries))).collect();
        rmp_serde::to_vec(&Some(dumps).filter(|dumps| !dumps.is_empty())).map_err(|error| error.to_string())
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let outline = &self.outline;
            let is_call = |node: &NodeRef<'_>| node.kind() == NodeKind::SubTree;
            let name = |call: Option<NodeRef<'_>>| {
                call.map_or_else(|| outline.id_or_default().to_owned(), NodeRef::path)
            };
            let mut order: Vec<_> = outline.nodes().map(NodeRef::id).collect();
            order.sort_by_cached_key(|&id| outline.node(id).ancestors().find(is_call).map(NodeRef::number));
            let scopes = outline.nodes().filter(is_call).map(Some).chain([None]);
            let mut blackboards: HashMap<_, _> = scopes.map(|call| (name(call), Vec::new())).collect();
            outline
                .entries()
                .for_each(|entry| blackboards.entry(name(entry.scope())).or_default().push(entry.id()));
            Index { xml: outline.expanded_xml(), order, blackboards }
        })
    }
}
