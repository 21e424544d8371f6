//! Describes a tree in Rust. The result is the same description that XML gives.
//!
//! ```
//! use tickwood::builder::{fallback, leaf, reactive_sequence, retry};
//!
//! let mission = reactive_sequence([
//!     leaf("BatteryOk"),
//!     fallback([
//!         retry(3, leaf("Drive").port("goal", "{dock}")),
//!         leaf("CallForHelp"),
//!     ]),
//! ]);
//! assert!(mission.to_xml("Main").contains(r#"<Drive goal="{dock}"/>"#));
//! ```
//!
//! [`sequence`] and [`fallback`] are the textbook's pair with memory. The XML tag `SequenceWithMemory` is
//! something else, and is called [`sticky_sequence`] here. A node that has no function of its own is
//! `node("Tag", children)`.

use core::fmt::Display;

use crate::describe::{Document, Format, Span, escape};
use crate::limits;
use crate::prelude::*;

/// A node with its ports and children. Give it to [`Registry::build`](crate::Registry::build).
#[derive(Clone, Debug)]
#[must_use]
pub struct Node {
    tag: String,
    attributes: Vec<(String, String)>,
    children: Vec<Node>,
    levels: usize,
}

/// A registered leaf.
pub fn leaf(type_name: &str) -> Node {
    node(type_name, [])
}

/// A node of any type, by its XML tag.
pub fn node(type_name: &str, children: impl IntoIterator<Item = Node>) -> Node {
    let mut children: Vec<_> = children.into_iter().collect();
    // A tree past the limit will be refused. It stops growing here, so that dropping it is safe.
    if let Some(too_deep) = children.iter().position(|child| child.levels > limits::LEVELS) {
        return children.swap_remove(too_deep);
    }
    let levels = 1 + children.iter().map(|child| child.levels).max().unwrap_or(0);
    let is_tag = type_name.starts_with(char::is_alphabetic)
        && type_name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let tag = match children.len() {
        _ if is_tag => type_name,
        0 => "Action",
        _ => "Control",
    };
    let node = Node { tag: tag.to_owned(), attributes: Vec::new(), children, levels };
    if is_tag { node } else { node.port("ID", type_name) }
}

macro_rules! builders {
    (controls $($(#[$doc:meta])* $name:ident = $tag:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name(children: impl IntoIterator<Item = Node>) -> Node {
            node($tag, children)
        }
    )*};
    (decorators $($(#[$doc:meta])* $name:ident($($port:ident = $attribute:literal)?) = $tag:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name($($port: impl Display,)? child: Node) -> Node {
            node($tag, [child])$(.port($attribute, $port))?
        }
    )*};
    (leaves $($(#[$doc:meta])* $name:ident($($port:ident = $attribute:literal),*) = $tag:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name($($port: impl Display),*) -> Node {
            leaf($tag)$(.port($attribute, $port))*
        }
    )*};
    (scripts $($(#[$doc:meta])* $name:ident = $attribute:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name(self, code: &str) -> Self {
            self.port($attribute, code)
        }
    )*};
}

builders! { controls
    /// Runs its children in order until one fails, and resumes at the one that is running.
    ///
    /// This is the textbook's "sequence with memory". For the XML tag `SequenceWithMemory`, see
    /// [`sticky_sequence`].
    #[doc(alias("Sequence", "sequence with memory"))]
    sequence = "Sequence";
    /// Tries its children in order until one succeeds, and resumes at the one that is running.
    #[doc(alias("Fallback", "FallbackWithMemory", "StatefulFallback", "FallbackStar", "fallback with memory", "selector"))]
    fallback = "Fallback";
    /// A sequence that starts at its first child on every tick, so earlier children guard later ones.
    #[doc(alias = "ReactiveSequence")]
    reactive_sequence = "ReactiveSequence";
    /// A fallback that starts at its first child on every tick, so an earlier child can take over.
    #[doc(alias = "ReactiveFallback")]
    reactive_fallback = "ReactiveFallback";
    /// A sequence that keeps its place even after it fails or is halted: the tag `SequenceWithMemory`.
    ///
    /// Version 3's `SequenceStar`, which a halt does reset, is `node("SequenceStar", children)`.
    #[doc(alias("SequenceWithMemory", "SequenceStar"))]
    sticky_sequence = "SequenceWithMemory";
    /// Runs all children at once, and fails when one does. Its ports are `success_count` and `failure_count`.
    parallel = "Parallel";
    /// Runs all children to their ends. Its port is `max_failures`.
    parallel_all = "ParallelAll";
    /// Asks the first child once, then runs the second or the third.
    if_then_else = "IfThenElse";
    /// Asks the first child on every tick, and runs the second or the third.
    while_do_else = "WhileDoElse";
    /// A sequence whose last child runs only when another fails.
    try_catch = "TryCatch";
    /// Runs the first child, and then the second to clean up. That runs to its end even after a halt or an error.
    finally = "Finally";
}

builders! { decorators
    /// Exchanges SUCCESS and FAILURE.
    invert() = "Inverter";
    /// Turns FAILURE into SUCCESS.
    force_success() = "ForceSuccess";
    /// Turns SUCCESS into FAILURE.
    force_failure() = "ForceFailure";
    /// Runs the child again on each tick until it fails.
    keep_running_until_failure() = "KeepRunningUntilFailure";
    /// Runs the child to its end once, and is skipped from then on.
    run_once() = "RunOnce";
    /// Succeeds after that many successes; -1 is endless.
    repeat(cycles = "num_cycles") = "Repeat";
    /// Fails after that many failures; -1 is endless.
    #[doc(alias = "RetryUntilSuccessful")]
    retry(attempts = "num_attempts") = "RetryUntilSuccessful";
    /// Halts the child and fails after that many milliseconds.
    timeout(msec = "msec") = "Timeout";
    /// Starts the child after that many milliseconds.
    delay(msec = "delay_msec") = "Delay";
    /// Starts the child only if the script is true.
    precondition(code = "if") = "Precondition";
}

builders! { leaves
    /// Succeeds.
    always_success() = "AlwaysSuccess";
    /// Fails.
    always_failure() = "AlwaysFailure";
    /// Runs a script.
    script(code = "code") = "Script";
    /// Succeeds if the script is true.
    script_condition(code = "code") = "ScriptCondition";
    /// Writes a literal, or copies a `{key}`.
    set_blackboard(key = "output_key", value = "value") = "SetBlackboard";
    /// Succeeds after that many milliseconds.
    sleep(msec = "msec") = "Sleep";
    /// Calls another tree of the [`Project`](crate::Project). Its ports remap keys.
    subtree(id = "ID") = "SubTree";
}

impl Node {
    /// Sets a port to a literal, or to an entry written as `"{key}"`.
    pub fn port(mut self, name: &str, value: impl Display) -> Self {
        self.attributes.retain(|(other, _)| other != name);
        self.attributes.push((name.to_owned(), value.to_string()));
        self
    }

    /// Names this node in traces and errors.
    pub fn named(self, name: &str) -> Self {
        self.port("name", name)
    }

    /// Makes a [`subtree`] share its caller's keys.
    pub fn autoremap(self) -> Self {
        self.port("_autoremap", true)
    }

    builders! { scripts
        /// Fails without starting if the script is true.
        failure_if = "_failureIf";
        /// Succeeds without starting if the script is true.
        success_if = "_successIf";
        /// Is skipped without starting if the script is true.
        skip_if = "_skipIf";
        /// Is halted and skipped as soon as the script is false.
        only_while = "_while";
        /// Is skipped without starting if the script is false. Once it runs, the script is not asked again.
        only_if = "_onlyIf";
        /// Runs the script just before it starts.
        on_start = "_onStart";
        /// Runs the script after a SUCCESS.
        on_success = "_onSuccess";
        /// Runs the script after a FAILURE.
        on_failure = "_onFailure";
        /// Runs the script after a halt.
        on_halted = "_onHalted";
        /// Runs the script after a SUCCESS or a FAILURE.
        post = "_post";
    }

    /// A file for BehaviorTree.CPP 4 and Groot2, with this as the tree `id`.
    pub fn to_xml(&self, id: &str) -> String {
        self.to_document(id).text
    }

    /// Writes the XML too, so that load errors have an excerpt to show.
    pub(crate) fn to_document(&self, id: &str) -> Document {
        let mut writer = Writer::default();
        writer.element(&leaf("root").port("BTCPP_format", 4), 0, &mut |writer| {
            writer.element(&leaf("BehaviorTree").port("ID", id), 1, &mut |writer| writer.node(self, 2));
        });
        let Writer { mut document, text } = writer;
        document.name = format!("{id} (builder)");
        document.format = Some(Format::V4);
        document.set_text(text);
        document
    }
}

#[derive(Default)]
struct Writer {
    document: Document,
    text: String,
}

impl Writer {
    fn node(&mut self, node: &Node, depth: usize) {
        self.element(node, depth, &mut |writer| {
            node.children.iter().for_each(|child| writer.node(child, depth + 1))
        });
    }

    fn element(&mut self, node: &Node, depth: usize, content: &mut dyn FnMut(&mut Self)) {
        let indent = "  ".repeat(depth);
        self.text.push_str(&indent);
        let tag = self.write("<", &node.tag);
        let index = self.document.open(tag);
        for (name, value) in &node.attributes {
            let escaped = escape(value);
            let (name, span) = (self.write(" ", name), self.write("=\"", &escaped));
            self.text.push('"');
            self.document.add_attribute(name, span, (escaped != *value).then(|| value.clone()));
        }
        let opened = self.write("", ">\n");
        content(self);
        if self.text.len() == opened.range().end {
            self.text.replace_range(opened.range(), "/>\n");
        } else {
            self.text.extend([&indent, "</", &node.tag, ">\n"]);
        }
        self.document.close(index);
    }

    /// Returns where `text` went.
    fn write(&mut self, before: &str, text: &str) -> Span {
        self.text.extend([before, text]);
        Span::new(self.text.len() - text.len()..self.text.len())
    }
}
