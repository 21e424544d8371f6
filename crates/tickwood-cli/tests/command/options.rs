//! Options and words that would have no effect, or another than the user meant.

use crate::Folder;

#[test]
fn an_option_that_has_no_effect_is_an_error() {
    let folder = Folder::new()
        .with("a.xml", r#"<Inverter><Go name="first"/></Inverter>"#)
        .with("leaves.toml", "leaves.Go = 'F'");
    folder.run("run a.xml --record run.mcap");
    for (arguments, message) in [
        ("run a.xml --stand-in Missing=Sequence", "no node of that type"),
        ("run a.xml --stand-in Inverter=Sequence", "it is built in"),
        ("run a.xml --stand-in Go=AlwaysFailure", "it is a leaf"),
        ("verify a.xml --stand-in Missing=Sequence", "no node of that type"),
        ("compare a.xml a.xml --stand-in Inverter=Sequence", "it is built in"),
        ("run a.xml --leaf Go=S --leaf Go=F", "given twice"),
        ("run a.xml --set a=1 --set a=2", "given twice"),
        ("run a.xml --leaf Go=S --leaf first=F", "the answers for `first` come first"),
        ("verify a.xml --set speed=1", "no node uses that entry"),
        ("verify a.xml --scenario leaves.toml", "takes only its `blackboard`"),
        ("show a.xml --direction down", "`--format svg`"),
        ("show a.xml --numbers --format svg", "`--numbers` has no effect"),
        ("replay run.mcap --btcpp-format 4", "without `--against`"),
        ("view run.mcap --leaf Go=F", "no effect"),
    ] {
        let ran = folder.run(arguments);
        assert!(ran.status == 2 && ran.err.contains(message), "{arguments}: {}", ran.err);
    }
    assert_eq!(folder.run("run a.xml --scenario leaves.toml --leaf first=S").status, 1);
}

#[test]
fn a_stand_in_may_be_for_only_one_of_two_trees() {
    let folder = Folder::new().with("a.xml", "<Mine><Go/></Mine>").with("b.xml", "<Go/>");
    assert_eq!(
        folder.run("compare a.xml b.xml --stand-in Mine=Inverter --counterexample both.json").status,
        1
    );
    let statuses =
        ["a.xml", "b.xml"].map(|file| folder.run(&format!("run {file} --scenario both.json")).status);
    assert!(statuses == [0, 1] || statuses == [1, 0], "{statuses:?}");
}

#[test]
fn a_word_that_is_a_name_and_another_type_is_refused() {
    let folder = Folder::new()
        .with("a.xml", r#"<Fallback name="Plan"><Cached name="Drive"/><Plan/><Drive/></Fallback>"#)
        .with("ran.toml", "tree = 'a.xml'\nexpect.ran = ['Plan']");
    for arguments in ["test ran.toml", "verify a.xml --exclusive Plan,Cached", "run a.xml --leaf Drive=F"] {
        let ran = folder.run(arguments);
        assert!(ran.status > 0 && (ran.out + &ran.err).contains("and the type of node #"), "{arguments}");
    }
    // Only one of the two can take answers.
    assert_eq!(folder.run("run a.xml --leaf Plan=F").status, 0);
    assert_eq!(
        folder.run("show a.xml --numbers").out,
        "#1  Plan (Fallback)\n#2  ├─ Drive (Cached)\n#3  ├─ Plan\n#4  └─ Drive\n"
    );
}
