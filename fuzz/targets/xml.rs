//! Loads, checks, draws and runs a tree.
#![no_main]

use tickwood::{Project, Registry};
use tickwood_analysis::{Scenario, check};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (xml, mut project, mut nodes) = (String::from_utf8_lossy(bytes), Project::new(), Registry::new());
    // An include could name any file.
    if xml.contains("include") {
        return;
    }
    let outline = match project.add_xml("fuzz.xml", &xml).and_then(|project| nodes.outline(project, None)) {
        Ok(outline) => outline,
        Err(error) => return drop(error.to_string()),
    };
    if outline.nodes().len() > 2000 {
        return;
    }
    check::check_tree(&outline).iter().for_each(|finding| drop(finding.render(false)));
    outline.nodes().for_each(|node| _ = node.opening_tag());
    _ = (outline.expanded_xml(), tickwood_monitor::write_svg(&outline, None, &mut std::io::sink()));
    Scenario::new().start(nodes.pass_budget(20), &project, None).into_iter().for_each(tickwood_fuzz::play);
});
