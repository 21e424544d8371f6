//! The sizes past which Tickwood refuses at once, with a message that names the limit, and the time that a clean-up has.

/// Bytes in one file.
pub const FILE_BYTES: usize = 64 << 20;
/// Nodes in a tree, after subtrees are expanded.
pub const NODES: usize = 1_000_000;
/// Levels in a tree, after subtrees are expanded; also in a chain of includes.
pub const LEVELS: usize = 256;
/// Bytes of attributes in a tree, after subtrees are expanded.
pub const ATTRIBUTE_BYTES: usize = 256 << 20;
/// Blackboard entries in a tree, counting those of each subtree call.
pub const ENTRIES: usize = 4_000_000;
/// Levels of nesting in a script. A chain like `1 + 1 + 1` is one level.
pub const SCRIPT_LEVELS: usize = 256;
/// Bytes in a text that a script builds.
pub const TEXT_BYTES: usize = 16 << 20;
/// How long a clean-up may take after a halt, if the tree does not say.
pub const CLEAN_UP_MSEC: u64 = 5000;
/// A `halt_timeout_msec` up to this sets no limit of its own. In BehaviorTree.CPP it is one turn of a waiting loop.
pub const IGNORED_CLEAN_UP_MSEC: u64 = 10;
