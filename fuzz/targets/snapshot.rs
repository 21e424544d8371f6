//! Reads a snapshot, shows it and goes on from it. The input is the body, so that it gets past the checksum.
#![no_main]

use tickwood::{Registry, Snapshot};
use tickwood_analysis::Scenario;
use tickwood_analysis::inspect::Inspection;

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    _ = Snapshot::from_bytes(body);
    let mut bytes = [b"TICKWOOD-STATE\r\n\x01\0\0\0", &(body.len() as u64).to_le_bytes()[..], body].concat();
    bytes.extend(xxhash_rust::xxh3::xxh3_64(&bytes).to_le_bytes());
    let Ok(snapshot) = Snapshot::from_bytes(&bytes) else { return };
    if let Some(project) = snapshot.source().and_then(|source| source.project().ok()) {
        let scenario = Scenario::from_json(snapshot.note()).unwrap_or_default();
        scenario
            .resume(Registry::new().pass_budget(20), &project, None, &snapshot)
            .into_iter()
            .for_each(tickwood_fuzz::play);
    }
    if let Ok(inspection) = Inspection::new(snapshot) {
        _ = (inspection.write_text(&mut std::io::sink()), inspection.write_json(&mut std::io::sink()));
    }
});
