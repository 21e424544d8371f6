//! Who writes each entry, and how much of its value the tree's decisions can tell.

use hashbrown::HashMap;
use tickwood::Value;
use tickwood::description::{Flow, PortInfo, Role};
use tickwood::limits::IGNORED_CLEAN_UP_MSEC;
use tickwood::outline::{EntryId, NodeKind, NodeRef, Origin, Outline, PortRef};
use tickwood::script::{Assignment, Comparison, Expr, Operator, Script};

use super::classes::Test;
use crate::described::{flow, given, port_with, role};

#[derive(Default)]
pub(super) struct Uses {
    /// A script or a node whose logic runs writes it.
    pub(super) by_tree: bool,
    /// A leaf may write it, and a model says so.
    pub(super) by_leaf: bool,
    pub(super) by_model: bool,
    pub(super) by_condition: bool,
    /// A node that something stands in for may write it.
    pub(super) by_stand_in: bool,
    pub(super) tests: Vec<Test>,
    /// Whether any decision depends on it.
    pub(super) matters: bool,
    /// A node whose decision depends on more than `tests`.
    pub(super) needs_all: Option<String>,
    pub(super) is_watched: bool,
    /// Whether holding no value means something to the tree.
    pub(super) may_be_unset: bool,
    pub(super) is_text: bool,
    pub(super) is_number: bool,
    /// The number of the last node beneath any that reads it, or `usize::MAX` if a halt can read it.
    pub(super) last_read: usize,
}

/// Where the value of an expression goes.
#[derive(Clone, Copy)]
enum Sink {
    Nowhere,
    Truth,
    Copy(EntryId),
    /// Into a calculation, whose result goes to this entry, or else into a decision.
    Calculation(Option<EntryId>),
}

pub(super) struct Analysis<'a> {
    pub(super) uses: HashMap<EntryId, Uses>,
    constants: &'a HashMap<EntryId, Value>,
    /// For each entry, those that flow into it, and whether unchanged.
    sources: HashMap<EntryId, Vec<(EntryId, bool)>>,
    node: NodeRef<'a>,
}

/// The number of the last node that can be ticked before `node` does anything for the last time in a pass.
pub(super) fn reach(node: NodeRef<'_>) -> usize {
    let acts_in_halts =
        node.attribute("_onHalted").is_some() || node.ancestors().chain([node]).any(may_tick_in_halt);
    if acts_in_halts { usize::MAX } else { node.number() + node.branch().len() - 1 }
}

/// A user's node that says nothing of itself may, and may also tick its children in any order.
fn may_tick_in_halt(node: NodeRef<'_>) -> bool {
    match flow(node) {
        Flow::CleanUp => true,
        Flow::Unknown if node.origin() == Origin::Registered => true,
        _ => port_with(node, Role::TickOnHalt).is_some(),
    }
}

impl<'a> Analysis<'a> {
    /// With `inputs_matter`, what leaves are given counts as a decision.
    pub(super) fn of(
        outline: &'a Outline,
        constants: &'a HashMap<EntryId, Value>,
        is_stand_in: impl Fn(NodeRef<'_>) -> bool,
        inputs_matter: bool,
    ) -> Self {
        let mut this =
            Self { uses: HashMap::new(), constants, sources: HashMap::new(), node: outline.root() };
        let mut inputs = Vec::new();
        for node in outline.nodes() {
            this.node = node;
            for port in node.ports().filter(|_| node.kind() != NodeKind::SubTree) {
                let may_write = port.direction.is_none_or(|direction| direction.writes());
                let uses = this.entry(port.entry.id());
                if node.origin() == Origin::Unknown {
                    uses.by_leaf |= may_write;
                    uses.by_model |= may_write && port.direction.is_some();
                    uses.by_condition |= may_write && node.kind() == NodeKind::Condition;
                    inputs.extend(
                        port.direction.is_none_or(|direction| direction.reads()).then_some(port.entry.id()),
                    );
                } else {
                    uses.by_stand_in |= may_write && is_stand_in(node);
                    this.known_port(port);
                }
            }
            node.scripts().for_each(|(attribute, script)| this.script(attribute, script));
        }
        for entry in inputs.into_iter().filter(|_| inputs_matter) {
            if this.entry(entry).by_tree {
                // Two values are enough to tell a copy of one entry from a copy of another.
                let marker = if this.entry(entry).is_text { Value::new("1") } else { Value::Int(1) };
                this.entry(entry).tests.push((Comparison::Equal, marker));
                this.entry(entry).matters = true;
            }
        }
        this.spread();
        this
    }

    fn entry(&mut self, entry: EntryId) -> &mut Uses {
        self.uses.entry(entry).or_default()
    }

    fn reading(&mut self, entry: EntryId) -> &mut Uses {
        let reach = reach(self.node);
        let uses = self.entry(entry);
        uses.last_read = uses.last_read.max(reach);
        uses
    }

    fn test(&mut self, entry: EntryId, how: Comparison, constant: Value) {
        let uses = self.reading(entry);
        uses.matters = true;
        uses.tests.push((how, constant));
    }

    fn read(&mut self, entry: EntryId, sink: Sink) {
        let node = self.node;
        self.reading(entry);
        match sink {
            Sink::Nowhere => {}
            Sink::Truth => self.test(entry, Comparison::Equal, Value::Bool(false)),
            Sink::Copy(target) => self.sources.entry(target).or_default().push((entry, true)),
            Sink::Calculation(Some(target)) => self.sources.entry(target).or_default().push((entry, false)),
            Sink::Calculation(None) => {
                let uses = self.entry(entry);
                uses.matters = true;
                uses.needs_all
                    .get_or_insert_with(|| format!("{} ({}:{})", node.path(), node.file(), node.line()));
            }
        }
    }

    /// A port of a node whose real logic runs.
    fn known_port(&mut self, port: PortRef<'_>) {
        let (node, entry) = (self.node, port.entry.id());
        // A stand-in does not see the ports that only the unknown node has.
        let Some(declared) = node.description().port(port.name) else { return };
        let role = role(node, declared.name());
        self.entry(entry).by_tree |= declared.direction().writes();
        match role {
            Some(Role::Variable) => self.compare_with_ports(entry, declared, Role::Case),
            Some(Role::Case) => self.compare_with_ports(entry, declared, Role::Variable),
            Some(Role::Compared) => self.compare_with_ports(entry, declared, Role::Compared),
            Some(Role::Delay | Role::TimeLimit | Role::Duration) => {
                self.test(entry, Comparison::Equal, Value::Int(0))
            }
            Some(Role::CleanUpLimit) => {
                self.test(entry, Comparison::Greater, Value::Int(IGNORED_CLEAN_UP_MSEC.cast_signed()))
            }
            Some(Role::Rate) => self.reading(entry).matters = true,
            Some(Role::Flag | Role::TickOnHalt) => self.read(entry, Sink::Truth),
            Some(Role::Answer) => {
                for answer in ["SUCCESS", "FAILURE", "RUNNING", "SKIPPED"] {
                    self.test(entry, Comparison::Equal, Value::new(answer));
                }
            }
            Some(Role::Watched) => {
                let uses = self.reading(entry);
                (uses.matters, uses.is_watched, uses.may_be_unset) = (true, true, true);
            }
            Some(Role::Source) => {
                let target = node.ports().find(|port| Some(port.name) == port_with(node, Role::Target));
                self.read(entry, target.map_or(Sink::Nowhere, |target| Sink::Copy(target.entry.id())));
            }
            // The text of a script, which is fixed at load.
            Some(Role::Test | Role::Effect) => {}
            _ => {
                self.entry(entry).may_be_unset |= matches!(role, Some(Role::Cleared | Role::Place));
                if declared.direction().reads() {
                    self.read(entry, Sink::Calculation(None));
                }
            }
        }
    }

    /// Notes that the entry of the port `own` is tested against each other port with that role.
    fn compare_with_ports(&mut self, entry: EntryId, own: &PortInfo, role: Role) {
        for other in self.node.description().behavior.ports_with(role).filter(|other| *other != own.name()) {
            self.compare_with_port(entry, other, own.is_text());
        }
    }

    fn compare_with_port(&mut self, entry: EntryId, other: &str, is_text: bool) {
        let literal = given(self.node, other).unwrap_or_default();
        let constant = match self.node.ports().find(|port| port.name == other) {
            Some(port) => self.constants.get(&port.entry.id()).cloned(),
            None if is_text => Some(Value::new(literal.to_owned())),
            None => Some(Value::guess(literal)),
        };
        match constant {
            Some(constant) => {
                // Whatever the cases are, there is also the value that matches none.
                let constant =
                    if let Value::Bool(flag) = constant { Value::Int(flag.into()) } else { constant };
                self.test(entry, Comparison::Equal, constant);
            }
            None => self.read(entry, Sink::Calculation(None)),
        }
    }

    fn script(&mut self, attribute: &str, script: &Script) {
        let is_test = matches!(attribute, "_failureIf" | "_successIf" | "_skipIf" | "_while" | "_onlyIf")
            || role(self.node, attribute) == Some(Role::Test);
        for (from_end, statement) in script.statements().iter().rev().enumerate() {
            self.expression(
                script,
                statement,
                if is_test && from_end == 0 { Sink::Truth } else { Sink::Nowhere },
            );
        }
    }

    fn constant(&self, script: &Script, expr: &Expr) -> Option<Value> {
        match expr {
            Expr::Constant(value) => Some(value.clone()),
            Expr::Read(key) => self.constants.get(&script.entry(*key)).cloned(),
            Expr::Negate(inner) => match self.constant(script, inner)? {
                Value::Real(real) => Some(Value::Real(-real)),
                other => other.as_whole()?.checked_neg().map(Value::Int),
            },
            _ => None,
        }
    }

    fn expression(&mut self, script: &Script, expr: &Expr, sink: Sink) {
        let calculation = match sink {
            Sink::Copy(target) => Sink::Calculation(Some(target)),
            Sink::Truth => Sink::Calculation(None),
            Sink::Nowhere | Sink::Calculation(_) => sink,
        };
        match expr {
            Expr::Constant(_) => {}
            Expr::Read(key) => self.read(script.entry(*key), sink),
            Expr::Not(_) | Expr::All(_) | Expr::Any(_) => {
                expr.for_each_operand(|operand| self.expression(script, operand, Sink::Truth));
            }
            Expr::Negate(_) | Expr::Complement(_) | Expr::Chain(..) => expr.for_each_operand(|operand| {
                if let Expr::Read(key) = operand {
                    self.note_type(script.entry(*key), expr);
                }
                self.expression(script, operand, calculation);
            }),
            Expr::Compare(first, rest) => {
                let lefts = std::iter::once(&**first).chain(rest.iter().map(|(_, operand)| operand));
                for (left, (how, right)) in lefts.zip(rest) {
                    for (own, how, other) in [(left, *how, right), (right, mirrored(*how), left)] {
                        match (own, self.constant(script, other)) {
                            (Expr::Read(key), Some(constant)) => self.test(script.entry(*key), how, constant),
                            // Each operand is the right one of some pair, except the first.
                            (Expr::Read(_), None) => self.expression(script, own, calculation),
                            _ if std::ptr::eq(own, right) || std::ptr::eq(own, &**first) => {
                                self.expression(script, own, calculation);
                            }
                            _ => {}
                        }
                    }
                }
            }
            Expr::Choose(parts) => {
                parts
                    .iter()
                    .zip([Sink::Truth, sink, sink])
                    .for_each(|(part, sink)| self.expression(script, part, sink));
            }
            Expr::Assign(key, how, value) => {
                let target = script.entry(*key);
                self.entry(target).by_tree = true;
                self.note_type(target, value);
                if let Assignment::Update(_) = how {
                    self.read(target, Sink::Calculation(Some(target)));
                    self.expression(script, value, Sink::Calculation(Some(target)));
                } else {
                    self.expression(script, value, Sink::Copy(target));
                }
                self.read(target, sink);
            }
        }
    }

    /// Notes whether an entry that is used in or assigned from `expr` looks like text or like a number.
    fn note_type(&mut self, entry: EntryId, expr: &Expr) {
        let is_text = |expr: &Expr| matches!(expr, Expr::Constant(Value::Text(_)));
        let uses = self.entry(entry);
        match expr {
            Expr::Read(_) | Expr::Choose(_) => {}
            Expr::Chain(first, rest)
                if is_text(first)
                    || rest.iter().any(|(how, operand)| *how == Operator::Join || is_text(operand)) =>
            {
                uses.is_text = true;
            }
            _ if is_text(expr) => uses.is_text = true,
            _ => uses.is_number = true,
        }
    }

    /// What can be told of an entry can be told of those that flow into it.
    fn spread(&mut self) {
        let mut changed: Vec<_> =
            self.uses.iter().filter(|(_, uses)| uses.matters).map(|(entry, _)| *entry).collect();
        changed.sort_unstable();
        while let Some(target) = changed.pop() {
            let (tests, needs_all) = (self.uses[&target].tests.clone(), self.uses[&target].needs_all.clone());
            let key = self.node.outline().entry(target).path();
            for &(source, is_copy) in self.sources.get(&target).into_iter().flatten() {
                let uses = self.uses.entry(source).or_default();
                let before = (uses.matters, uses.needs_all.is_some(), uses.tests.len());
                uses.matters = true;
                let calculation = || (!is_copy).then(|| format!("the calculation of `{key}`"));
                uses.needs_all = uses.needs_all.take().or_else(|| needs_all.clone()).or_else(calculation);
                for test in &tests {
                    if !uses.tests.contains(test) {
                        uses.tests.push(test.clone());
                    }
                }
                changed
                    .extend((before != (true, uses.needs_all.is_some(), uses.tests.len())).then_some(source));
            }
        }
    }
}

fn mirrored(how: Comparison) -> Comparison {
    match how {
        Comparison::Less => Comparison::Greater,
        Comparison::LessOrEqual => Comparison::GreaterOrEqual,
        Comparison::Greater => Comparison::Less,
        Comparison::GreaterOrEqual => Comparison::LessOrEqual,
        Comparison::Equal | Comparison::NotEqual => how,
    }
}
