//! Asks a Groot2 publisher, Tickwood's or any other. Nothing that it says is trusted.

use std::collections::BTreeMap;
use std::io;
use std::net::{TcpStream, ToSocketAddrs};

use serde::Deserialize;

use super::PROTOCOL;
use super::zmtp::{Connection, PATIENCE};

const LARGEST_REPLY: u64 = 64 << 20;

/// The entries of each blackboard. Whatever is empty is `None`.
pub(crate) type Blackboards = BTreeMap<String, Option<BTreeMap<String, serde_json::Value>>>;

pub(crate) struct Client {
    connection: Connection,
    /// Each publisher has its own.
    uuid: Option<Vec<u8>>,
}

impl Client {
    pub(crate) fn connect(address: &str) -> io::Result<Self> {
        let mut connected = Err(io::Error::other("its name has no address"));
        for address in address.to_socket_addrs()? {
            connected = connected.or_else(|_| TcpStream::connect_timeout(&address, PATIENCE));
        }
        Ok(Self { connection: Connection::greet(connected?, b"REQ")?, uuid: None })
    }

    pub(crate) fn tree_xml(&mut self) -> io::Result<String> {
        Ok(String::from_utf8_lossy(&self.ask(b'T', None)??).into_owned())
    }

    /// Each node's number and status byte.
    pub(crate) fn statuses(&mut self) -> io::Result<Vec<(u16, u8)>> {
        let records = self.ask(b'S', None)??;
        Ok(records
            .as_chunks()
            .0
            .iter()
            .map(|&[low, high, status]| (u16::from_le_bytes([low, high]), status))
            .collect())
    }

    /// `None` if the publisher refuses, or sends what cannot be read. The statuses are still worth showing then.
    pub(crate) fn blackboards(&mut self, names: &[String]) -> io::Result<Option<Blackboards>> {
        let Ok(dump) = self.ask(b'B', Some(names.join(";").as_bytes()))? else { return Ok(None) };
        let mut reader = rmp_serde::Deserializer::from_read_ref(&dump);
        reader.set_max_depth(64);
        Ok(Option::<Blackboards>::deserialize(&mut reader).ok().map(Option::unwrap_or_default))
    }

    /// The inner error is the publisher's refusal.
    fn ask(&mut self, kind: u8, argument: Option<&[u8]>) -> io::Result<io::Result<Vec<u8>>> {
        let header = [PROTOCOL, kind, 0, 0, 0, 0];
        self.connection.send(&[&[], &header[..]].into_iter().chain(argument).collect::<Vec<_>>())?;
        let (frames, is_whole) = self.connection.receive(LARGEST_REPLY)?;
        match <[Vec<u8>; 3]>::try_from(frames) {
            _ if !is_whole => Ok(Err(io::Error::other("its reply is larger than 64 MiB"))),
            Ok([_, header, message]) if header == b"error" => {
                Ok(Err(io::Error::other(String::from_utf8_lossy(&message[..message.len().min(300)]))))
            }
            Ok([_, header, body]) if header.len() == 22 => {
                match *self.uuid.get_or_insert_with(|| header[6..].into()) == header[6..] {
                    true => Ok(Ok(body)),
                    false => Err(io::Error::other("another publisher has taken its place")),
                }
            }
            _ => Err(io::Error::other("it does not answer as a Groot2 publisher does")),
        }
    }
}
