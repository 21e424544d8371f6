use tickwood::outline::{NodeKind, Origin};
use tickwood::{nearest, quote};

use crate::check::{Lint, Rule, warning_if};

pub(super) const RULE: Rule = Rule {
    name: "unknown-port",
    explanation: r#"A node is given a port that its model lacks.

If the model is right, the tree will not load. Models often lag behind the code, so this is a hint unless
the model has a port of nearly that name which the node leaves out.

Flagged:
    <root BTCPP_format="4">
      <BehaviorTree> <Drive gaol="dock"/> </BehaviorTree>
      <TreeNodesModel> <Action ID="Drive"> <input_port name="goal"/> </Action> </TreeNodesModel>
    </root>
Better:
    <root BTCPP_format="4">
      <BehaviorTree> <Drive goal="dock"/> </BehaviorTree>
      <TreeNodesModel> <Action ID="Drive"> <input_port name="goal"/> </Action> </TreeNodesModel>
    </root>"#,
    check,
};

fn check(lint: &mut Lint<'_>) {
    for node in lint.outline.nodes().filter(|node| node.origin() == Origin::Unknown) {
        let Some(model) = node.model().filter(|model| model.kind != NodeKind::SubTree) else { continue };
        for (port, _) in node
            .attributes()
            .filter(|(port, _)| !port.starts_with('_') && model.port(port).is_none())
            .take(20)
        {
            let unused = model
                .ports
                .iter()
                .take(100)
                .map(|port| port.name.as_str())
                .filter(|port| node.attribute(port).is_none());
            let meant = nearest(port, unused);
            let message = format!("the model of {} has no port {}", quote(node.type_name()), quote(port));
            let help = meant.map_or("remove it, or bring the model up to date".into(), |meant| {
                format!("did you mean {}?", quote(meant))
            });
            lint.report(warning_if(meant.is_some()), (node, Some(port)), message, help);
        }
    }
}
