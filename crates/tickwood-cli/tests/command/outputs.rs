//! What a command's output may replace.

use std::fs;

use crate::Folder;

const VERIFY: &str = "verify main.xml --guard Drive:Ok --counterexample";

/// Each command that writes a file, with the extension that it needs.
const WRITERS: [(&str, &str); 7] = [
    ("test test.toml --junit", "xml"),
    (VERIFY, "json"),
    (VERIFY, "toml"),
    ("export run.mcap", "json"),
    ("export run.mcap", "btlog"),
    ("run main.xml --save", "snapshot"),
    ("run main.xml --record", "mcap"),
];

fn folder() -> Folder {
    let folder = Folder::new()
        .with("main.xml", r#"<Sequence><Condition ID="Ok"/><Drive/></Sequence>"#)
        .with("test.toml", "tree = 'main.xml'\nexpect.status = 'SUCCESS'");
    assert_eq!(folder.run("run examples/detour.xml --record run.mcap --save other.snapshot").status, 0);
    folder
}

#[test]
fn a_file_that_the_option_did_not_write_is_refused_before_any_work() {
    let folder = folder();
    let read = |name| fs::read(folder.path(name)).unwrap();
    let contents = [
        read("main.xml"),
        read("test.toml"),
        read("other.snapshot"),
        read("run.mcap"),
        br#"{"ticks": 3, "period_ms": 20}"#.to_vec(),
        b"ticks = 2\nperiod_ms = 0\nexpect.status = 'RUNNING'".to_vec(),
        b"BTCPP4-FileLogger2\x01\x40\0\0\0<root BTCPP_format=\"4\">\n    <BehaviorTree ID=\"A\">".to_vec(),
    ];
    for (command, extension) in WRITERS {
        let name = format!("precious.{extension}");
        for content in contents.iter().filter(|content| extension != "mcap" || **content != read("run.mcap"))
        {
            fs::write(folder.path(&name), content).unwrap();
            let ran = folder.run(&format!("{command} {name}"));
            assert_eq!((ran.status, ran.out.as_str()), (2, ""), "{command} {name}");
            assert!(ran.err.contains("it is there already"), "{}", ran.err);
            assert_eq!(fs::read(folder.path(&name)).unwrap(), *content);
        }
        let ran = folder.run(&format!("{command} nowhere/{name}"));
        assert!(ran.out.is_empty() && ran.err.contains("its folder does not exist"), "{}", ran.err);
    }
}

#[test]
fn a_command_can_be_run_again_and_can_fill_an_empty_file() {
    let compare = ("compare main.xml examples/detour.xml --counterexample", "json");
    for (command, extension) in WRITERS.into_iter().chain([compare]) {
        let name = format!("out.{extension}");
        let folder = folder().with(&name, "");
        for _ in 0..2 {
            let ran = folder.run(&format!("{command} {name}"));
            assert!(ran.status < 2, "{command}: {}", ran.err);
            assert!(!fs::read(folder.path(&name)).unwrap().is_empty());
        }
    }
}

#[test]
fn an_input_is_not_replaced_under_any_name() {
    let folder = folder();
    folder.run(&format!("{VERIFY} found.json"));
    fs::hard_link(folder.path("found.json"), folder.path("link.json")).unwrap();
    for name in ["found.json", "examples/../found.json", "link.json"] {
        let ran = folder.run(&format!("{VERIFY} {name} --scenario found.json"));
        assert!(ran.status == 2 && ran.err.contains("this command reads it"), "{}", ran.err);
    }
}

#[test]
fn an_earlier_recording_is_set_aside() {
    let folder = folder();
    let earlier = fs::read(folder.path("run.mcap")).unwrap();
    let ran = folder.run("run main.xml --record run.mcap");
    assert_eq!(fs::read(folder.path("run.1.mcap")).unwrap(), earlier);
    assert_eq!(folder.run("replay run.mcap").out, ran.out);
}

#[test]
fn two_outputs_cannot_share_a_file() {
    let folder = folder();
    let ran = folder.run("run main.xml --record both --save ./both");
    assert!(ran.err.contains("two outputs") && !folder.path("both").exists(), "{}", ran.err);
}

#[test]
fn the_library_saves_over_nothing_but_a_snapshot_of_the_same_tree() {
    let folder = folder().with("notes.part", "keep this").with("crashed.part", "TICKWOOD-ST");
    let instance = tickwood::Registry::<()>::new().parse("<AlwaysSuccess/>").unwrap().instance();
    for (name, kept) in
        [("other.snapshot", "other.snapshot"), ("main.xml", "main.xml"), ("notes", "notes.part")]
    {
        let before = fs::read(folder.path(kept)).unwrap();
        assert!(instance.save(folder.path(name)).unwrap_err().to_string().contains("is not a snapshot"));
        assert_eq!(fs::read(folder.path(kept)).unwrap(), before);
    }
    for _ in 0..2 {
        instance.save(folder.path("crashed")).unwrap();
    }
}
