//! What loading says about a wrong file.

use tickwood::{LoadError, Registry, limits};

fn refuse(xml: &str) -> LoadError {
    Registry::<()>::new().parse(xml).unwrap_err()
}

fn trees(trees: &str) -> String {
    format!(r#"<root BTCPP_format="4" main_tree_to_execute="T0">{trees}</root>"#)
}

#[test]
fn all_errors_come_at_once_each_with_its_line_and_a_likely_fix() {
    let error = refuse(
        "<Sequence>\n<Sleep msc=\"5\"/>\n<Inverer><AlwaysSuccess/></Inverer>\n<AlwaysSuccess _skipif=\"a\"/>\n</Sequence>",
    );
    let found: Vec<_> =
        error.diagnostics().iter().map(|found| (found.line().unwrap(), found.help()[0].as_str())).collect();
    assert_eq!(
        found,
        [(2, "did you mean `msec`?"), (3, "did you mean `Inverter`?"), (4, "did you mean `_skipIf`?")]
    );
}

#[test]
fn the_marker_stands_under_the_fault_after_wide_characters() {
    let error = refuse(r#"<Sleep name="대기 等待" msec="5s"/>"#);
    assert_eq!(error.diagnostics()[0].column(), Some(27));
    let text = error.to_string();
    let lines: Vec<_> = text.lines().collect();
    assert!(lines[1].ends_with(":1:27"), "{text}");
    // Four of the characters before it are two cells wide.
    assert_eq!(lines[4], format!("  | {}^^", " ".repeat(26 + 4)), "{text}");
}

#[test]
fn a_fault_far_into_a_line_keeps_its_column_and_a_short_excerpt() {
    let text =
        refuse(&format!("<Sequence>{}<Sleep/></Sequence>", "<AlwaysSuccess/>".repeat(1000))).to_string();
    assert!(text.contains(":1:16012") && text.len() < 600, "{text}");
}

#[test]
fn errors_are_capped() {
    let error = refuse(&format!("<Sequence>{}</Sequence>", "<Sleep/>".repeat(100)));
    assert_eq!(error.diagnostics().len(), 20);
    assert!(error.to_string().ends_with("and 80 more errors"));
}

#[test]
fn each_kind_of_fault_is_named() {
    let call = |from, to| format!(r#"<BehaviorTree ID="T{from}"><SubTree ID="T{to}"/></BehaviorTree>"#);
    for (xml, message) in [
        ("", "empty"),
        ("<Sequence><AlwaysSuccess/>", "never closed"),
        ("<Sequence></Fallback a='b'>", "closes `Fallback`, but `Sequence` from line 1 is still open"),
        ("<AlwaysSuccess/></Sequence>", "which is not open"),
        ("<AlwaysSuccess/><AlwaysSuccess/>", "only one outermost element"),
        ("<Sequence/>", "child"),
        (r#"<Sleep msec="1" msec="2"/>"#, "twice"),
        (r#"<Script code="a := (1"/>"#, "`)`"),
        (r#"<Sleep msec="-1"/>"#, "not negative"),
        (&trees(&(call(0, 1) + &call(1, 0))), "calls itself"),
        (&trees(r#"<include path="missing.xml"/>"#), "missing.xml"),
    ] {
        let error = refuse(xml).to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_tree_past_a_limit_is_refused_before_it_is_built() {
    let doubling = (0..40).map(|level| {
        let call = format!(r#"<SubTree ID="T{}"/>"#, level + 1);
        format!(r#"<BehaviorTree ID="T{level}"><Sequence>{call}{call}</Sequence></BehaviorTree>"#)
    });
    let last = r#"<BehaviorTree ID="T40"><AlwaysSuccess/></BehaviorTree>"#;
    assert!(refuse(&trees(&(doubling.collect::<String>() + last))).to_string().contains("1000000 nodes"));

    let nested =
        |levels| format!("{}<AlwaysSuccess/>{}", "<Inverter>".repeat(levels), "</Inverter>".repeat(levels));
    assert!(Registry::<()>::new().parse(&nested(limits::LEVELS - 1)).is_ok());
    assert!(refuse(&nested(limits::LEVELS)).to_string().contains("256"));
    assert!(refuse(&nested(100_000)).to_string().contains("256"));
}

#[test]
fn a_call_of_a_tree_with_no_root_or_with_two_is_an_error() {
    for body in ["", "text", "<AlwaysSuccess/><AlwaysSuccess/>"] {
        let caller = r#"<BehaviorTree ID="T0"><Sequence><SubTree ID="T1"/><Inverter><AlwaysSuccess/></Inverter></Sequence></BehaviorTree>"#;
        let error = refuse(&trees(&format!(r#"{caller}<BehaviorTree ID="T1">{body}</BehaviorTree>"#)));
        assert_eq!(error.diagnostics().len(), 1, "{error}");
    }
}

#[test]
fn space_may_come_before_a_name_but_not_in_its_place() {
    assert_eq!(Registry::<()>::new().parse("< Sleep msec='1'/>").unwrap().to_string(), "Sleep msec=\"1\"\n");
    assert!(refuse("< />").to_string().contains("is not a tag's name"));
}
