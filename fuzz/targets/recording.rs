//! Replays, exports and views a recording. An input that is not MCAP is a message a line, to get past the checksums.
#![no_main]

use std::io::{Cursor, sink};

use mcap::records::MessageHeader;
use tickwood::{Project, Registry};
use tickwood_monitor::{Error, Recording, Replay, Viewer};

fn wrapped(lines: &[u8]) -> mcap::McapResult<Vec<u8>> {
    let mut writer = mcap::Writer::new(Cursor::new(Vec::new()))?;
    let tree = writer.add_channel(0, "/tickwood/tree", "json", &Default::default())?;
    let steps = writer.add_channel(0, "/tickwood/steps", "json", &Default::default())?;
    for (sequence, line) in (0..).zip(lines.split(|byte| *byte == b'\n')) {
        let channel_id = if sequence == 0 { tree } else { steps };
        writer.write_to_known_channel(
            &MessageHeader { channel_id, sequence, log_time: 0, publish_time: 0 },
            line,
        )?;
    }
    writer.finish()?;
    Ok(writer.into_inner().into_inner())
}

fn read(path: &std::path::Path) -> Result<(), Error> {
    _ = Recording::open(path)?.write_chrome_trace(&mut sink());
    _ = (Recording::open(path)?.write_btlog(&mut sink()), Viewer::recording(path));
    let replay = || Replay::new(Recording::open(path)?, &Registry::new());
    _ = replay()?.against(Project::new().add_xml("delivery.xml", tickwood_fuzz::DELIVERY)?, None, &mut ());
    let mut replay = replay()?;
    while replay.tick(&mut ())?.is_some() {}
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = if bytes.starts_with(mcap::MAGIC) {
        bytes.into()
    } else {
        wrapped(bytes).expect("memory takes anything")
    };
    tickwood_fuzz::with_file(&file, |path| _ = read(path).map_err(|error| error.to_string()));
});
