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
