//! As much of ZeroMQ's wire protocol, ZMTP 3.0, as REQ and REP sockets without security need.
//!
//! The `zeromq` crate allocates whatever length a peer declares, so nine bytes could end a robot's process.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

const MORE: u8 = 1;
const LONG: u8 = 2;
const COMMAND: u8 = 4;
const MOST_FRAMES: usize = 64;
/// How long a peer may take over the greeting, or to take what is sent.
pub(super) const PATIENCE: Duration = Duration::from_secs(3);

pub(super) type Frames = Vec<Vec<u8>>;

pub(super) struct Connection(BufReader<TcpStream>);

fn invalid(problem: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, problem)
}

impl Connection {
    /// `role` is `REQ` or `REP`.
    pub(super) fn greet(mut stream: TcpStream, role: &[u8; 3]) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        let mut greeting = [0; 64];
        greeting[..16].copy_from_slice(b"\xff\0\0\0\0\0\0\0\x01\x7f\x03\0NULL");
        stream.write_all(&greeting)?;
        let mut connection = Self(BufReader::new(stream));
        connection.0.read_exact(&mut greeting[..1])?;
        if greeting[0] == 0xff {
            connection.0.read_exact(&mut greeting[1..])?;
        }
        if (greeting[0], greeting[9] & 1) != (0xff, 1)
            || greeting[10] < 3
            || !greeting[12..].starts_with(b"NULL\0")
        {
            return Err(invalid("it does not speak ZeroMQ 3 without security, as a Groot2 publisher does"));
        }
        connection.write(&[(COMMAND, &[b"\x05READY\x0bSocket-Type\0\0\0\x03", &role[..]].concat())])?;
        match connection.frame(4096)? {
            (flags, Some(ready)) if flags & COMMAND != 0 && ready.starts_with(b"\x05READY") => Ok(connection),
            _ => Err(invalid("it refused the connection")),
        }
    }

    /// From now on, waits for a message without a limit.
    pub(super) fn be_patient(&self) -> io::Result<()> {
        self.0.get_ref().set_read_timeout(None)
    }

    /// The next message, and whether that is all of it. Frames past `limit` bytes are passed over.
    pub(super) fn receive(&mut self, mut limit: u64) -> io::Result<(Frames, bool)> {
        let (mut frames, mut is_whole) = (Vec::new(), true);
        loop {
            let (flags, body) = self.frame(limit)?;
            match body {
                Some(command) if flags & COMMAND != 0 => {
                    if let Some([_, _, context @ ..]) = command.strip_prefix(b"\x04PING") {
                        self.write(&[(COMMAND, &[b"\x04PONG", context].concat())])?;
                    }
                    continue;
                }
                Some(body) if is_whole && frames.len() < MOST_FRAMES => {
                    limit -= body.len() as u64;
                    frames.push(body);
                }
                _ => is_whole = false,
            }
            if flags & MORE == 0 {
                return Ok((frames, is_whole));
            }
        }
    }

    pub(super) fn send(&mut self, frames: &[impl AsRef<[u8]>]) -> io::Result<()> {
        let flags = |index| if index + 1 < frames.len() { MORE } else { 0 };
        self.write(
            &frames
                .iter()
                .enumerate()
                .map(|(index, frame)| (flags(index), frame.as_ref()))
                .collect::<Vec<_>>(),
        )
    }

    /// Memory grows only as the bytes arrive.
    fn frame(&mut self, limit: u64) -> io::Result<(u8, Option<Vec<u8>>)> {
        /// Past this, a frame is not even read to its end.
        const LONGEST: u64 = 1 << 30;
        let (mut flags, mut length) = ([0], [0; 8]);
        self.0.read_exact(&mut flags)?;
        self.0.read_exact(&mut length[if flags[0] & LONG == 0 { 7 } else { 0 }..])?;
        let length = u64::from_be_bytes(length);
        if length > LONGEST {
            return Err(invalid("a message is too large"));
        }
        let (mut source, mut body) = ((&mut self.0).take(length), (length <= limit).then(Vec::new));
        let read = match &mut body {
            Some(body) => source.read_to_end(body)? as u64,
            None => io::copy(&mut source, &mut io::sink())?,
        };
        if read == length { Ok((flags[0], body)) } else { Err(ErrorKind::UnexpectedEof.into()) }
    }

    fn write(&mut self, frames: &[(u8, &[u8])]) -> io::Result<()> {
        let mut bytes = Vec::new();
        for &(flags, body) in frames {
            match u8::try_from(body.len()) {
                Ok(length) => bytes.extend([flags, length]),
                Err(_) => bytes.extend([flags | LONG].into_iter().chain((body.len() as u64).to_be_bytes())),
            }
            bytes.extend_from_slice(body);
        }
        self.0.get_mut().write_all(&bytes)
    }
}
