//! XML as people save it, projects of several files, and the builder.

use std::fs;

use proptest::prelude::*;
use tickwood::builder::{always_failure, always_success, fallback, script, sticky_sequence};
use tickwood::{Answer, Project, Registry};

use crate::random_trees::{registry, tree};
use crate::{ms, seeded};

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_built_tree_and_its_xml_are_the_same_tree(root in tree(4, 30)) {
        let nodes = registry();
        let (parsed, built) = (nodes.parse(&root.to_xml("Main")).unwrap(), nodes.build(root).unwrap());
        prop_assert_eq!(parsed.to_string(), built.to_string());
        prop_assert_eq!(parsed.outline().fingerprint(), built.outline().fingerprint());
    }
}

#[test]
fn the_builder_exports_any_text_as_text() {
    let root = fallback([script("a := '<\"&\n'").named("x\"><y"), always_success()]);
    let tree = Registry::new().parse(&root.to_xml("Main")).unwrap();
    let mut instance = tree.instance();
    instance.tick(&mut (), ms(0)).unwrap();
    assert_eq!(instance.get("a"), Ok("<\"&\n".to_owned()));
    assert!(tree.outline().find("x\"><y").is_some());
}

#[test]
fn a_sticky_sequence_keeps_its_place_until_a_reset() {
    let tree = Registry::new().build(sticky_sequence([always_success(), always_failure()])).unwrap();
    let (mut instance, root) = (tree.instance(), tree.outline().root().id());
    instance.tick(&mut (), ms(0)).unwrap();
    instance.halt(&mut ()).unwrap();
    assert_eq!(instance.memory_index(root), Some(1));
    instance.reset(&mut ()).unwrap();
    assert_eq!(instance.memory_index(root), Some(0));
}

#[test]
fn a_file_gives_the_same_tree_however_it_was_saved() {
    let xml = "\n<?xml version=\"1.0\"?>\n<!-- a -- b -->\n<Script name=\"점검\" code=\"a := 1 < 2 && 1\n b := 2\"/>\n";
    let marked = format!("\u{feff}{xml}");
    let folder = tempfile::tempdir().unwrap();
    for bytes in [
        xml.into(),
        xml.replace('\n', "\r\n").into_bytes(),
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ] {
        let path = folder.path().join("tree.xml");
        fs::write(&path, bytes).unwrap();
        let tree = Registry::<()>::new().load(&path).unwrap();
        assert_eq!(tree.to_string(), "점검 (Script) code=\"a := 1 < 2 && 1\\n b := 2\"\n");
    }
}

#[test]
fn a_project_follows_its_includes_and_ignores_trees_that_are_not_used() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, content: &str| {
        fs::write(folder.path().join(name), format!(r#"<root BTCPP_format="4">{content}</root>"#)).unwrap();
    };
    fs::create_dir(folder.path().join("parts")).unwrap();
    write("all.btproj", r#"<include path="parts/main.xml"/><include path="parts/door.xml"/>"#);
    write("parts/main.xml", r#"<include path="door.xml"/><BehaviorTree ID="Main"><Door/></BehaviorTree>"#);
    write(
        "parts/door.xml",
        r#"<BehaviorTree ID="Door"><AlwaysFailure/></BehaviorTree><BehaviorTree ID="Broken"/>"#,
    );
    let (project, nodes) = (Project::open(folder.path().join("all.btproj")).unwrap(), Registry::new());
    assert!(
        nodes.compile(&project).unwrap_err().to_string().contains("the trees are `Main`, `Door`, `Broken`")
    );
    let tree = nodes.compile_tree(&project, "Main").unwrap();
    assert_eq!(tree.instance().tick(&mut (), ms(0)).unwrap(), Answer::Failure);

    write("parts/door.xml", r#"<include path="main.xml"/>"#);
    let cycle = Project::open(folder.path().join("all.btproj")).err().unwrap();
    assert!(cycle.to_string().contains("includes itself"));
}
