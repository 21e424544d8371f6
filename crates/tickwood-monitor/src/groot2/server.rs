//! A REP socket: a thread that accepts, and one for each client, so that none can hold up another.

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{Builder, JoinHandle};

use super::requests::{Board, refusal};
use super::zmtp::{Connection, PATIENCE};

/// One more closes the oldest, so that dead clients cannot lock a live one out.
const MOST_CLIENTS: usize = 32;
const LARGEST_REQUEST: u64 = 1 << 20;

pub(super) struct Server {
    pub(super) address: SocketAddr,
    is_closing: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    pub(super) fn start(listener: TcpListener, board: Arc<Board>) -> io::Result<Self> {
        let (address, is_closing) = (listener.local_addr()?, Arc::<AtomicBool>::default());
        let for_thread = is_closing.clone();
        let thread = Builder::new()
            .name("tickwood publisher".into())
            .spawn(move || accept(&listener, &board, &for_thread))?;
        Ok(Self { address, is_closing, thread: Some(thread) })
    }
}

impl Drop for Server {
    /// Frees the port.
    fn drop(&mut self) {
        self.is_closing.store(true, Ordering::SeqCst);
        let mut own = self.address;
        if own.ip().is_unspecified() {
            own.set_ip(if own.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
        }
        // Only a connection wakes a thread that is accepting.
        if TcpStream::connect_timeout(&own, PATIENCE).is_ok() {
            _ = self.thread.take().map(JoinHandle::join);
        }
    }
}

fn accept(listener: &TcpListener, board: &Arc<Board>, is_closing: &AtomicBool) {
    let mut clients: VecDeque<(TcpStream, JoinHandle<()>)> = VecDeque::new();
    for stream in listener.incoming().take_while(|_| !is_closing.load(Ordering::SeqCst)) {
        clients.retain(|(_, thread)| !thread.is_finished());
        let excess = (clients.len() + 1).saturating_sub(MOST_CLIENTS);
        clients.drain(..excess).for_each(|(stream, _)| _ = stream.shutdown(Shutdown::Both));
        match stream.and_then(|stream| spawn_client(stream, board.clone())) {
            Ok(client) => clients.push_back(client),
            // The process is out of files or threads, and trying again at once would take a whole core.
            Err(_) => std::thread::sleep(PATIENCE / 30),
        }
    }
    clients.iter().for_each(|(stream, _)| _ = stream.shutdown(Shutdown::Both));
}

fn spawn_client(stream: TcpStream, board: Arc<Board>) -> io::Result<(TcpStream, JoinHandle<()>)> {
    let kept = stream.try_clone()?;
    let thread = Builder::new().name("tickwood client".into()).spawn(move || {
        _ = stream.try_clone().and_then(|stream| serve(stream, &board));
        _ = stream.shutdown(Shutdown::Both);
    })?;
    Ok((kept, thread))
}

fn serve(stream: TcpStream, board: &Board) -> io::Result<()> {
    const TOO_LARGE: &str = "the request is larger than 1 MiB, or has too many frames";
    let mut connection = Connection::greet(stream, b"REP")?;
    connection.be_patient()?;
    loop {
        let (mut frames, is_whole) = connection.receive(LARGEST_REQUEST).inspect_err(|error| {
            if error.kind() == io::ErrorKind::InvalidData {
                _ = connection.send(&[vec![Vec::new()], refusal(TOO_LARGE)].concat());
            }
        })?;
        // The frames up to an empty one say where the reply goes.
        let request =
            frames.split_off(frames.iter().position(Vec::is_empty).map_or(0, |delimiter| delimiter + 1));
        frames.extend(if is_whole { board.answer(&request) } else { refusal(TOO_LARGE) });
        connection.send(&frames)?;
    }
}
