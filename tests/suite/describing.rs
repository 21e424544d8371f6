//! XML as people save it, projects of several files, and the builder.

use std::fs;

use proptest::prelude::*;
use tickwood::builder::{always_failure, always_success, fallback, script, sticky_sequence};
use tickwood::outline::Origin;
use tickwood::{Answer, Project, Registry};

use crate::random_trees::tree;
use crate::random_world::registry;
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

fn outline_of(xml: &str) -> std::sync::Arc<tickwood::outline::Outline> {
    Registry::<()>::new().outline(&crate::project(xml), None).unwrap()
}

#[test]
fn what_behaviortree_cpp_does_not_mind_loads() {
    for ending in [
        r#"</Sequence></BehaviorTree></root><BehaviorTree ID="Draft"><Old/></BehaviorTree> </root> <unfinished"#,
        "</Sequence name=\"a > b\"></BehaviorTree\nID='M' ></root>",
        r#"</Sequence></BehaviorTree><TreeNodeModel><Action ID="Go"/></TreeNodeModel></root>"#,
    ] {
        let outline =
            outline_of(&format!(r#"<root BTCPP_format="4"><BehaviorTree ID="M"><Sequence><Go/>{ending}"#));
        assert_eq!(outline.to_string(), "Sequence\n└─ Go\n");
        assert_eq!(outline.find("Go").unwrap().model().is_some(), ending.contains("Model"));
    }
}

#[test]
fn a_file_is_read_in_the_encoding_that_it_declares() {
    let folder = tempfile::tempdir().unwrap();
    let load = |encoding: &str, name: &[u8]| {
        let start = format!("\n<?xml version='1.0' encoding='{encoding}'?><AlwaysSuccess name='");
        fs::write(folder.path().join("tree.xml"), [start.as_bytes(), name, b"'/>"].concat()).unwrap();
        let tree = Registry::<()>::new().load(folder.path().join("tree.xml"));
        tree.map(|tree| tree.outline().root().name().to_owned()).map_err(|error| error.to_string())
    };
    assert_eq!(load("ISO-8859-1", b"K\xfcche").unwrap(), "Küche");
    assert_eq!(load("gbk", b"\xd2\xbb\xc2\xa5").unwrap(), "一楼");
    assert_eq!(load("Shift_JIS", b"\x95\x5c").unwrap(), "表");
    assert_eq!(load("utf-16", "Küche".as_bytes()).unwrap(), "Küche");
    assert_eq!(load("ANSI", b"plain").unwrap(), "plain");
    assert!(load("ANSI", b"K\xfcche").unwrap_err().contains("`ANSI`, is not known"));
    assert!(load("UTF-8", b"K\xfcche").unwrap_err().contains("not UTF-8"));
}

#[test]
fn a_node_that_a_model_declares_and_the_built_in_one_cannot_be_is_the_projects_own() {
    let file = |body: &str| {
        format!(
            r#"<root BTCPP_format="4" main_tree_to_execute="M">
              <BehaviorTree ID="M"><Sequence>{body}</Sequence></BehaviorTree>
              <BehaviorTree ID="Nap"><Sleep seconds="2"/></BehaviorTree>
              <TreeNodesModel>
                <Action ID="Sleep"><input_port name="seconds"/></Action>
                <Decorator ID="RateController"><input_port name="hz"/><input_port name="period"/></Decorator>
                <Control ID="Parallel"><input_port name="success_threshold"/></Control>
                <Decorator ID="TryCatch"/>
              </TreeNodesModel>
            </root>"#
        )
    };
    for (body, origin) in [
        (r#"<Sleep seconds="2"/>"#, Origin::Unknown),
        ("<Sleep/><Nap/>", Origin::Unknown),
        (r#"<Sleep msec="2" seconds=""/>"#, Origin::BuiltIn),
        (r#"<RateController period="2"><Go/></RateController>"#, Origin::Unknown),
        (r#"<RateController hz="2"><Go/></RateController>"#, Origin::BuiltIn),
        (r#"<Parallel success_threshold="1"><Go/></Parallel>"#, Origin::BuiltIn),
        ("<TryCatch><Go/></TryCatch>", Origin::Unknown),
    ] {
        assert_eq!(outline_of(&file(body)).numbered(2).unwrap().origin(), origin, "{body}");
    }
    let refuse = |body| Registry::<()>::new().parse(&file(body)).unwrap_err().to_string();
    assert!(refuse("<Nap/>").contains("`Sleep` is the project's own node"));
    assert!(refuse(r#"<Sleep msec="1" secs="2"/>"#).contains("no port `secs`"));
}

#[test]
fn a_folder_can_be_included() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("deep/move.xml", r#"<root><BehaviorTree ID="Move"><AlwaysFailure/></BehaviorTree></root>"#),
        (".old/move.xml", r#"<root><BehaviorTree ID="Move"><AlwaysSuccess/></BehaviorTree></root>"#),
        ("ros/package.xml", "<package>"),
    ] {
        let path = folder.path().join(name);
        fs::create_dir(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let (mut project, nodes) = (crate::project(r#"<SubTree ID="Move"/>"#), Registry::new());
    assert!(nodes.compile(&project).unwrap_err().to_string().contains("`--with`"));
    let tree = nodes.compile(project.include(folder.path()).unwrap()).unwrap();
    assert_eq!(tree.instance().tick(&mut (), ms(0)).unwrap(), Answer::Failure);
    assert!(project.include(folder.path().join("ros")).err().unwrap().to_string().contains("holds no tree"));
}
