use tickwood::Severity;
use tickwood::description::Flow;
use tickwood::outline::{NodeRef, Origin};

use crate::check::{Finding, Lint, Rule};
use crate::described::flow;

pub(super) const RULE: Rule = Rule {
    name: "round-robin-wrap",
    explanation: r#"Nothing says whether a RoundRobin wraps around, or it has a port that its Nav2 refuses.

In Nav2's Humble, Jazzy and Kilted it always wraps, and a tree that gives it `wrap_around` does not load. In later
releases it fails on passing its last child, even if that one succeeded, unless `wrap_around` is true.
Tickwood follows `--round-robin`, else the model of your Nav2 (`--models nav2_tree_nodes.xml`). With neither,
it wraps in version 3 files, and not in version 4 files.

Flagged:
    <RoundRobin> <Action ID="Spin"/> <Action ID="BackUp"/> </RoundRobin>
Better:
    <root BTCPP_format="4">
      <BehaviorTree> <RoundRobin> <Action ID="Spin"/> <Action ID="BackUp"/> </RoundRobin> </BehaviorTree>
      <TreeNodesModel> <Control ID="RoundRobin"/> </TreeNodesModel>
    </root>"#,
    check,
};

const TAKEN_TO_STOP: &str =
    "this is taken to fail after its last child, but in Humble, Jazzy and Kilted it wraps around";

/// Which Nav2 a project uses is one question with one answer, so it is asked at the first node that raises it.
pub(in crate::check) fn ask_once(findings: &mut Vec<Finding>) {
    let asks = |found: &Finding| found.diagnostic.message() == TAKEN_TO_STOP;
    let Some(first) = findings.iter().position(asks) else { return };
    let more = findings.extract_if(first + 1.., |found| asks(found)).count();
    if more > 0 {
        let diagnostic = &mut findings[first].diagnostic;
        *diagnostic = diagnostic.clone().with_help(format!("the same goes for {more} more"));
    }
}

/// A user's node that takes turns is the same in every release of Nav2.
fn is_from_nav2(node: NodeRef<'_>) -> bool {
    flow(node) == Flow::Rotate && node.origin() == Origin::BuiltIn
}

fn check(lint: &mut Lint<'_>) {
    for node in lint.nodes_that(is_from_nav2) {
        let model_has_port = node.model().map(|model| model.port("wrap_around").is_some());
        if model_has_port == Some(false) && node.attribute("wrap_around").is_some() {
            let message =
                "by its model, this Nav2's `RoundRobin` has no `wrap_around`, and would refuse the tree";
            let help = "remove it: in Humble, Jazzy and Kilted the node always wraps";
            lint.report(Severity::Hint, (node, Some("wrap_around")), message.into(), help);
        }
        let message = match node.assumed_wrap_around() {
            Some(false) => TAKEN_TO_STOP,
            // Every Nav2 that reads version 3 wraps, so only a newer model puts that in doubt.
            Some(true) if model_has_port == Some(true) => {
                "this is taken to wrap around, as its file is version 3, but its model is of a Nav2 where it does not"
            }
            _ => continue,
        };
        let help =
            "give the model of your Nav2 with `--models`, or choose with `--round-robin wrap` or `stop`";
        lint.report(Severity::Hint, (node, None), message.into(), help);
    }
}
