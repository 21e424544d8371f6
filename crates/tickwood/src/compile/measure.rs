//! Sizes a tree before it is expanded, so that one past a limit is refused at once.

use super::lookup::{Lookup, Meaning};
use crate::describe::Element;
use crate::prelude::*;
use crate::suggest::quote;
use crate::{Diagnostic, limits};

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub(super) nodes: usize,
    levels: usize,
    attribute_bytes: usize,
}

/// Visits each tree once, however often it is called.
pub(super) fn measure(lookup: &Lookup<'_>, main: usize) -> Result<Size, Diagnostic> {
    Measurer { lookup, sizes: HashMap::new(), calling: Vec::new() }.tree(main, 0)
}

struct Measurer<'a, 'p> {
    lookup: &'a Lookup<'p>,
    sizes: HashMap<usize, Size>,
    calling: Vec<usize>,
}

impl<'p> Measurer<'_, 'p> {
    fn tree(&mut self, tree: usize, above: usize) -> Result<Size, Diagnostic> {
        if let Some(&size) = self.sizes.get(&tree) {
            return Ok(size);
        }
        self.calling.push(tree);
        // A tree without a root is reported with the other errors, when it is expanded. Its call has a place
        // for one all the same.
        let rootless = Size { nodes: 1, ..Size::default() };
        let size = self.lookup.root_of(tree).map_or(Ok(rootless), |root| self.node(root, above))?;
        self.calling.pop();
        self.sizes.insert(tree, size);
        Ok(size)
    }

    fn node(&mut self, element: Element<'p>, above: usize) -> Result<Size, Diagnostic> {
        let attribute_bytes = element.attributes().map(|found| found.name.len() + found.value.len()).sum();
        let mut size = Size { nodes: 1, levels: 1, attribute_bytes };
        check(size, above, element)?;
        let mut add = |inner: Size| {
            size.nodes += inner.nodes;
            size.levels = size.levels.max(inner.levels + 1);
            size.attribute_bytes += inner.attribute_bytes;
            check(size, above, element)
        };
        match self.lookup.meaning(element) {
            Meaning::Call(tree) if self.calling.contains(&tree) => return Err(self.cycle(element, tree)),
            Meaning::Call(tree) => add(self.tree(tree, above + 1)?)?,
            _ => element.children().try_for_each(|child| add(self.node(child, above + 1)?))?,
        }
        Ok(size)
    }

    fn cycle(&self, call: Element<'p>, tree: usize) -> Diagnostic {
        let name = |tree: &usize| quote(&self.lookup.project.trees[*tree].id);
        let way: Vec<_> =
            self.calling.iter().skip_while(|&&caller| caller != tree).chain([&tree]).map(name).collect();
        Diagnostic::at(call.document, call.type_name().1, format!("the tree {} calls itself", name(&tree)))
            .with_help(format!("the calls are {}", way.join(" -> ")))
    }
}

fn check(size: Size, above: usize, element: Element<'_>) -> Result<(), Diagnostic> {
    let limit = if above + size.levels > limits::LEVELS {
        format!("{} levels", limits::LEVELS)
    } else if size.nodes > limits::NODES {
        format!("{} nodes", limits::NODES)
    } else if size.attribute_bytes > limits::ATTRIBUTE_BYTES {
        format!("{} MiB of attributes", limits::ATTRIBUTE_BYTES >> 20)
    } else {
        return Ok(());
    };
    let message = format!("a tree can have at most {limit}, after its subtrees are expanded");
    Err(Diagnostic::at(element.document, element.span(), message))
}
