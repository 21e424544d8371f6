//! Reads a `.btlog`; or sends the bytes to a publisher in this process, on loopback, as a client would.
#![no_main]

use std::io::Write;
use std::net::{Shutdown, TcpStream};
use std::sync::LazyLock;

use tickwood::{Project, Registry};
use tickwood_analysis::Scenario;
use tickwood_monitor::{Publisher, Viewer};

static PUBLISHER: LazyLock<Publisher> = LazyLock::new(|| {
    let mut project = Project::new();
    project.add_xml("delivery.xml", tickwood_fuzz::DELIVERY).expect("the example loads");
    let simulation = Scenario::new().set("delivered", 1).start(&Registry::<()>::new(), &project, None);
    Publisher::bind(0, simulation.expect("the example runs").instance()).expect("some port is free")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"B") {
        return tickwood_fuzz::with_file(bytes, |path| _ = Viewer::btlog(path));
    }
    // Ports run out now and then, at this rate.
    if let Ok(mut stream) = TcpStream::connect(PUBLISHER.address()) {
        _ = stream.write_all(bytes).and_then(|()| stream.shutdown(Shutdown::Write));
        _ = std::io::copy(&mut stream, &mut std::io::sink());
    }
});
