//! The publisher and the viewer's web server, with clients that misbehave.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use tickwood::{Instance, Registry};
use tickwood_analysis::Scenario;
use tickwood_monitor::{Publisher, Viewer, listen};

use crate::{ms, project};

fn published() -> (Instance<()>, Publisher) {
    let instance = Registry::new()
        .parse(r#"<Sequence><Script code="n := 1"/><Sleep msec="5"/></Sequence>"#)
        .unwrap()
        .instance();
    let publisher = Publisher::bind(0, &instance).unwrap();
    (instance, publisher)
}

fn greeted(address: SocketAddr) -> TcpStream {
    let (mut stream, mut greeting) = (TcpStream::connect(address).unwrap(), [0; 64]);
    greeting[..16].copy_from_slice(b"\xff\0\0\0\0\0\0\0\0\x7f\x03\x01NULL");
    stream.write_all(&[&greeting[..], b"\x04\x19\x05READY\x0bSocket-Type\0\0\0\x03REQ"].concat()).unwrap();
    stream.read_exact(&mut [0; 64 + 27]).unwrap();
    stream
}

fn request(kind: u8, argument: &[u8]) -> Vec<u8> {
    [&[1, 0, 1, 6, 2, kind, 0, 0, 0, 0, 0, argument.len() as u8], argument].concat()
}

/// The last frame of the reply, which must be short.
fn ask(stream: &mut TcpStream, kind: u8, argument: &[u8]) -> Vec<u8> {
    stream.write_all(&request(kind, argument)).unwrap();
    loop {
        let mut head = [0; 2];
        stream.read_exact(&mut head).unwrap();
        let mut body = vec![0; head[1].into()];
        stream.read_exact(&mut body).unwrap();
        if head[0] == 0 {
            return body;
        }
    }
}

#[test]
fn the_publisher_tells_what_a_node_was_and_records_changes_on_request() {
    let (mut instance, mut publisher) = published();
    let mut client = greeted(publisher.address());
    assert!(publisher.address().ip().is_loopback());
    instance.tick_observed(&mut (), ms(0), &mut publisher).unwrap();
    assert_eq!(ask(&mut client, b'S', b""), [1, 0, 1, 2, 0, 2, 3, 0, 1]);
    assert_eq!(ask(&mut client, b'B', b"MainTree"), b"\x81\xa8MainTree\x81\xa1n\x01");

    assert!(ask(&mut client, b'r', b"start").iter().all(u8::is_ascii_digit));
    instance.halt_observed(&mut (), &mut publisher).unwrap();
    assert_eq!(ask(&mut client, b'S', b""), [1, 0, 11, 2, 0, 12, 3, 0, 11]);
    let changes = ask(&mut client, b't', b"");
    assert_eq!(
        changes.chunks(9).map(|record| &record[6..]).collect::<Vec<_>>(),
        [[2, 0, 0], [3, 0, 0], [1, 0, 0]]
    );
    assert_eq!(ask(&mut client, b't', b""), b"");
}

#[test]
fn no_client_holds_up_a_tick_or_another_client_and_the_port_is_freed() {
    let (mut instance, mut publisher) = published();
    let address = publisher.address();
    let _silent: Vec<_> = (0..40).map(|_| greeted(address)).collect();
    TcpStream::connect(address).unwrap().write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();

    let (mut boaster, mut reply) = (greeted(address), Vec::new());
    boaster.write_all(b"\x02\x7f\xff\xff\xff\xff\xff\xff\xff").unwrap();
    boaster.read_to_end(&mut reply).unwrap();
    assert!(String::from_utf8_lossy(&reply).contains("larger than 1 MiB"));

    // It asks until the buffers are full, and never reads.
    let mut deaf = greeted(address);
    deaf.set_nonblocking(true).unwrap();
    while deaf.write_all(&request(b'T', b"").repeat(1000)).is_ok() {}

    instance.tick_observed(&mut (), ms(0), &mut publisher).unwrap();
    assert_eq!(ask(&mut greeted(address), b'S', b"")[2], 1);
    drop(publisher);
    Publisher::bind(address.port(), &instance).unwrap();
}

#[test]
fn the_web_server_answers_only_its_own_page_and_serves_only_its_own_files() {
    let listener = listen(([127, 0, 0, 1], 0).into()).unwrap();
    let address = listener.local_addr().unwrap();
    let viewer = Viewer::playground(Vec::new(), None, || Ok((project("<Go/>"), Scenario::new()))).unwrap();
    std::thread::spawn(move || viewer.serve(listener));
    let status = |line: &str, headers: &str, body: &str| {
        let (mut stream, mut reply) = (TcpStream::connect(address).unwrap(), [0; 12]);
        // The server may refuse before it has read it all.
        _ = write!(stream, "{line} HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        stream.read_exact(&mut reply).unwrap();
        String::from_utf8_lossy(&reply[9..]).into_owned()
    };
    const OWN: &str = "Host: localhost:1\r\nContent-Type: application/json";
    const TREE: &str = r#"{"ask": "tree"}"#;
    assert_eq!(status("GET /", "Host: rebound.example", ""), "403");
    assert_eq!(status("GET /", "Host: 127.0.0.1.example", ""), "403");
    assert_eq!(status("POST /api", &format!("{OWN}\r\nOrigin: http://localhost:2"), TREE), "403");
    assert_eq!(status("POST /api", &format!("{OWN}\r\nOrigin: null"), TREE), "403");
    assert_eq!(status("POST /api", "Host: localhost\r\nContent-Type: text/plain", TREE), "415");
    assert_eq!(status("GET /../Cargo.toml", OWN, ""), "404");
    assert_eq!(status("POST /api", OWN, &" ".repeat((2 << 20) + 1)), "413");
    let edit = r#"{"ask": "edit", "edit": {"answer": {"node": 18446744073709551615, "name": "", "answer": "RUNNING"}}}"#;
    for bad in ["{", r#"{"ask": "node", "node": 99}"#, edit] {
        assert_eq!(status("POST /api", OWN, bad), "400");
    }
    assert_eq!(status("POST /api", &format!("{OWN}\r\nOrigin: http://localhost:1"), TREE), "200");
    assert_eq!(status("GET /", "Host: [::1]:8667", ""), "200");
}
