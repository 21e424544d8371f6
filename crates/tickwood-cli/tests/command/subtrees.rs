//! Subtree calls that a scenario scripts as a whole.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};
use tickwood::Project;
use tickwood_analysis::Scenario;
use tickwood_monitor::{Viewer, listen};

use crate::Folder;

/// The numbers are: `dock` 2, `Align` 4, `Dock` 5, `Align` 7, `After` 8.
const TREE: &str = r#"<root BTCPP_format="4" main_tree_to_execute="Main">
    <BehaviorTree ID="Main"><Sequence><SubTree ID="Dock" name="dock" at="{place}"/><Dock/><After/></Sequence></BehaviorTree>
    <BehaviorTree ID="Dock"><Mine><Align/></Mine></BehaviorTree>
</root>"#;

fn ticks(folder: &Folder, arguments: &str) -> Vec<Value> {
    let ran = folder.run(&format!("{arguments} --format json"));
    assert!(ran.status < 2, "{arguments}: {}", ran.err);
    ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn calls(folder: &Folder, arguments: &str) -> String {
    let word =
        |call: &Value| format!("{}:{}", call["node"].as_str().unwrap(), call["call"].as_str().unwrap());
    let ticks = ticks(folder, arguments);
    ticks.iter().flat_map(|tick| tick["calls"].as_array().unwrap()).map(word).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_call_is_scripted_by_number_name_or_id_and_the_other_nodes_keep_their_numbers() {
    let folder = Folder::new().with("a.xml", TREE);
    assert_eq!(calls(&folder, "run a.xml --leaf Dock=S"), "dock:start Dock:start After:start");
    assert_eq!(ticks(&folder, "run a.xml --leaf Dock=S --leaf '#8=F'")[0]["status"], "FAILURE");
    for key in ["dock", "#2"] {
        let run = format!("run a.xml --leaf '{key}=RS' --stand-in Mine=Sequence");
        assert_eq!(calls(&folder, &run), "dock:start dock:resume Align:start After:start");
    }
    assert!(folder.run("run a.xml --leaf Dock=S").err.ends_with("and succeed: After\n"));
    assert!(folder.run("run a.xml --leaf Dock=S --leaf Align=F").err.contains("has no effect"));
}

#[test]
fn a_word_for_both_a_call_and_a_leaf_is_refused() {
    let ran = Folder::new()
        .with("a.xml", TREE.replace("<After/>", "<After name='dock'/>"))
        .run("run a.xml --leaf dock=S --stand-in Mine=Sequence");
    assert!(ran.status == 2 && ran.err.contains("is the subtree call #2"), "{}", ran.err);
}

#[test]
fn a_scripted_call_writes_its_outputs_and_needs_no_tree() {
    let folder = Folder::new()
        .with("4.xml", r#"<SubTree ID="Dock" at="{place}"/>"#)
        .with("3.xml", r#"<root><BehaviorTree><SubTree ID="Dock" at="place"/></BehaviorTree></root>"#)
        .with("a.toml", "leaves.Dock.outputs.at = 7");
    for file in ["4.xml", "3.xml"] {
        assert_eq!(
            ticks(&folder, &format!("run {file} --scenario a.toml"))[0]["blackboard"],
            json!({"place": 7})
        );
    }
}

#[test]
fn a_scripted_call_is_halted_saved_recorded_and_tested() {
    let test = "tree = 'a.xml'\nticks = 3\nleaves.Dock = 'R'\nevents = [{ before_tick = 3, halt = true }]\n\
                expect = { halted = ['dock'], not_ran = ['Align'] }";
    let folder = Folder::new().with("a.xml", TREE).with("a.toml", test);
    assert_eq!(folder.run("test a.toml").status, 0);

    let run = "run a.xml --leaf dock=RRS --stand-in Mine=Sequence";
    let whole = ticks(&folder, &format!("{run} --record run.mcap"));
    assert_eq!(ticks(&folder, "replay run.mcap"), whole);
    assert_eq!(ticks(&folder, "replay run.mcap --against a.xml")[0]["same"], true);
    assert_eq!(folder.run("export run.mcap run.btlog").status, 0);

    ticks(&folder, &format!("{run} --ticks 1 --save saved"));
    assert!(folder.run("inspect saved").out.contains("dock (Dock)"));
    assert_eq!(ticks(&folder, "run a.xml --resume saved"), whole[1..]);
    assert!(folder.run("run a.xml --resume saved --leaf Dock=S").err.contains("different tree"));
}

#[test]
fn the_playground_answers_for_a_scripted_call_and_not_for_the_leaves_in_it() {
    let listener = listen(([127, 0, 0, 1], 0).into()).unwrap();
    let address = listener.local_addr().unwrap();
    let load = || Ok((Project::new().add_xml("a.xml", TREE)?.clone(), Scenario::new().leaf("Dock", "R")?));
    let viewer = Viewer::playground(Vec::new(), None, load).unwrap();
    std::thread::spawn(move || viewer.serve(listener));
    let ask = |request: Value| -> Value {
        let (mut stream, mut reply, body) =
            (TcpStream::connect(address).unwrap(), String::new(), request.to_string());
        let headers = "Host: localhost\r\nContent-Type: application/json\r\nConnection: close";
        write!(stream, "POST /api HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
        stream.read_to_string(&mut reply).unwrap();
        assert!(reply.starts_with("HTTP/1.1 200"), "{reply}");
        serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap()
    };
    let tree = ask(json!({"ask": "tree"}));
    let scripted = tree["nodes"].as_array().unwrap().iter().filter(|node| node["scripted"] == true);
    assert_eq!(scripted.map(|node| &node["name"]).collect::<Vec<_>>(), ["dock", "Dock", "After"]);
    ask(json!({"ask": "layout", "folded": []}));
    ask(json!({"ask": "edit", "edit": {"answer": {"node": 1, "name": "dock", "answer": "FAILURE"}}}));
    let state = ask(json!({"ask": "state", "frame": 1, "strip": 10, "advance": true}));
    assert_eq!(state["frame"]["answer"], "FAILURE", "{state}");
}
