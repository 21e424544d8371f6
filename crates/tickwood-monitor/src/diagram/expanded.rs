//! Reads the XML that a Groot2 publisher sends and a `.btlog` holds.
//!
//! That cannot always be compiled, and need not be: it has a `<BehaviorTree>` for each subtree call, in order.

use std::collections::VecDeque;

use hashbrown::HashMap;
use quick_xml::events::{BytesStart, Event};
use tickwood::Registry;
use tickwood::description::Flow;
use tickwood::outline::NodeKind;

use super::{Diagram, Family, Node};

pub(crate) struct Expanded {
    pub(crate) diagram: Diagram,
    /// The diagram's nodes, by `_uid`.
    pub(crate) places: HashMap<u16, usize>,
    /// The name of each blackboard, the main tree's first.
    pub(crate) blackboards: Vec<String>,
}

#[derive(Default)]
struct Element {
    tag: String,
    attributes: Vec<(String, String)>,
    children: Vec<usize>,
}

impl Element {
    fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    fn is_call(&self) -> bool {
        self.tag == NodeKind::SubTree.tag()
    }

    fn read(start: &BytesStart<'_>) -> Result<Self, quick_xml::Error> {
        let mut element = Self { tag: start.name().as_ref().to_owned(), ..Self::default() };
        for attribute in start.attributes().with_checks(false) {
            let attribute = attribute?;
            let value = quick_xml::escape::unescape(&attribute.value)?.into_owned();
            element.attributes.push((attribute.key.as_ref().to_owned(), value));
        }
        Ok(element)
    }
}

/// The first is the document itself.
fn elements(xml: &str) -> Result<Vec<Element>, String> {
    let (mut reader, mut elements, mut open) =
        (quick_xml::Reader::from_str(xml), vec![Element::default()], vec![0]);
    loop {
        let (start, is_open) = match reader.read_event().map_err(|error| error.to_string())? {
            Event::Start(start) => (start, true),
            Event::Empty(start) => (start, false),
            Event::End(_) => {
                open.pop();
                continue;
            }
            Event::Eof => return Ok(elements),
            _ => continue,
        };
        let index = elements.len();
        if index > tickwood::limits::NODES {
            return Err("it has more than a million elements".into());
        }
        elements[open.last().copied().unwrap_or(0)].children.push(index);
        elements.push(Element::read(&start).map_err(|error| error.to_string())?);
        open.extend(is_open.then_some(index));
    }
}

impl Expanded {
    pub(crate) fn read(xml: &str) -> Result<Self, String> {
        let elements = elements(xml).map_err(|problem| format!("its tree is not XML: {problem}"))?;
        let parts = |tag| elements.iter().filter(move |element| element.tag == tag);
        let models = parts("TreeNodesModel").flat_map(|model| &model.children).map(|&entry| &elements[entry]);
        let tags: HashMap<_, _> =
            models.filter_map(|entry| Some((entry.get("ID")?, entry.tag.as_str()))).collect();
        let main =
            parts("BehaviorTree").next().filter(|main| !main.children.is_empty()).ok_or("it has no tree")?;
        // Each is taken once, so the diagram is no larger than the XML.
        let mut bodies: HashMap<_, VecDeque<_>> = HashMap::new();
        parts("BehaviorTree")
            .skip(1)
            .for_each(|body| bodies.entry(body.get("ID")).or_default().push_back(body));

        let blackboards = vec![main.get("ID").unwrap_or_default().to_owned()];
        let mut read = Self { diagram: Diagram::default(), places: HashMap::new(), blackboards };
        let built_in = Registry::new();
        let mut pending = vec![(None, &elements[main.children[0]])];
        while let Some((parent, element)) = pending.pop() {
            let place = read.diagram.nodes.len();
            if place > usize::from(u16::MAX) {
                return Err("its tree has more than 65,535 nodes".into());
            }
            let body = bodies
                .get_mut(&element.get("ID"))
                .filter(|_| element.is_call())
                .and_then(VecDeque::pop_front);
            read.blackboards.extend(body.and_then(|body| body.get("_fullpath")).map(str::to_owned));
            pending.extend(
                body.unwrap_or(element).children.iter().rev().map(|&child| (Some(place), &elements[child])),
            );
            read.places
                .extend(element.get("_uid").and_then(|uid| uid.parse().ok()).map(|uid: u16| (uid, place)));
            parent.into_iter().for_each(|parent: usize| read.diagram.nodes[parent].children.push(place));
            read.diagram.nodes.push(node(element, parent, &tags, &built_in));
        }
        Ok(read)
    }
}

fn node(
    element: &Element,
    parent: Option<usize>,
    tags: &HashMap<&str, &str>,
    built_in: &Registry<()>,
) -> Node {
    let is_long_form =
        element.is_call() || matches!(&*element.tag, "Action" | "Condition" | "Decorator" | "Control");
    let type_name = element.get("ID").filter(|_| is_long_form).unwrap_or(&element.tag);
    let kind = match (tags.get(type_name).copied(), element.children.len()) {
        _ if element.is_call() => NodeKind::SubTree,
        (Some("Condition"), 0) => NodeKind::Condition,
        (_, 0) => NodeKind::Action,
        (Some("Control"), _) | (_, 2..) => NodeKind::Control,
        (_, 1) => NodeKind::Decorator,
    };
    // A call has no `name`; its path ends in that, or in its ID and number.
    let in_path = element.get("_fullpath").and_then(|path| path.rsplit('/').next());
    let name = element.get("name").or(in_path.filter(|name| !name.starts_with(&format!("{type_name}::"))));
    let is_shown = |(name, _): &&(String, String)| !matches!(&**name, "name" | "ID" | "_uid" | "_fullpath");
    // The XML has no behaviors, so a type is taken to be the built-in one of its name and kind.
    let behavior =
        built_in.description(type_name).filter(|known| known.kind == kind).map(|known| &known.behavior);
    Node {
        parent,
        children: Vec::new(),
        name: name.unwrap_or(type_name).to_owned(),
        type_name: type_name.to_owned(),
        kind,
        family: behavior.map_or(Family::Other, Family::of),
        flow: behavior.map_or(Flow::Unknown, |behavior| behavior.flow),
        attributes: element.attributes.iter().filter(is_shown).cloned().collect(),
    }
}
