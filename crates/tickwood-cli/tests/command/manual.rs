//! The `console` blocks of the README and the docs show what the commands print.
//!
//! With `TICKWOOD_BLESS=1`, the test writes them.

use crate::{Folder, repository};

fn regenerate(page: &str) -> String {
    let (folder, mut fresh, mut is_console) = (Folder::new(), String::new(), false);
    for line in page.lines() {
        let command = ["$ tickwood ", "$ cargo run -q -- "].iter().find_map(|start| line.strip_prefix(start));
        if line.starts_with("```") {
            is_console = line == "```console";
        } else if is_console {
            if let Some(ran) = command.map(|arguments| folder.run(arguments)) {
                fresh.extend([line, "\n", &ran.out, &ran.err]);
            }
            continue;
        }
        fresh.extend([line, "\n"]);
    }
    fresh
}

#[test]
fn the_manual_shows_what_the_commands_print() {
    let docs = repository().join("docs").read_dir().unwrap().map(|file| file.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    for path in pages.chain([repository().join("README.md")]) {
        let page = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        if std::env::var_os("TICKWOOD_BLESS").is_some() {
            std::fs::write(&path, regenerate(&page)).unwrap();
        } else {
            assert_eq!(page, regenerate(&page), "{} is out of date", path.display());
        }
    }
}

fn snippets<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").filter_map(|block| block.strip_prefix(language)).collect()
}

#[test]
fn the_scenarios_and_the_script_in_the_manual_run() {
    let [scenario, test] = snippets(include_str!("../../../../docs/scenarios.md"), "toml")[..] else {
        panic!()
    };
    let [script] = snippets(include_str!("../../../../docs/scripts.md"), "text")[..] else { panic!() };
    let tree = format!(
        r#"<root BTCPP_format="4" main_tree_to_execute="Main">
          <BehaviorTree ID="Main"><GoalUpdater><Sequence>
            <Door/> <Timeout msec="50"><Plan path="{{path}}"/></Timeout> <IsClear _post="{script}"/>
          </Sequence></GoalUpdater></BehaviorTree>
          <BehaviorTree ID="Door"><Script code="locked := false"/></BehaviorTree>
        </root>"#
    );
    let folder = Folder::new().with("a.xml", tree).with("a.toml", scenario);
    let ran = folder.run("run a.xml --scenario a.toml");
    assert!(ran.out.contains("tick 3") && ran.status < 2, "{}", ran.err);
    let ran = folder.run("run a.xml --stand-in GoalUpdater=Sequence --set tries=2 --format json");
    assert!(ran.out.contains(r#""done":true"#), "{}{}", ran.out, ran.err);

    let script = std::fs::read_to_string(folder.path("examples/delivery.toml")).unwrap();
    let script = &script[script.find("period_ms").unwrap()..script.find("[expect]").unwrap()];
    let ran = folder
        .with("examples/a.toml", test.replace("[expect]", &format!("{script}[expect]")))
        .run("test examples/a.toml");
    assert_eq!(ran.status, 0, "{}{}", ran.out, ran.err);
}
