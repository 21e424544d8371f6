//! `tickwood view`.

use std::io::{IsTerminal, Write};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use clap::Args;
use tickwood_monitor::{Publisher, Viewer, listen};

use crate::exit::tell;
use crate::source::{Reading, Scripting};
use crate::{Exit, Out, Problem};

/// Serves a page that shows a tree: to play with, from a recording, or live from a robot
#[derive(Args)]
#[command(after_help = "Examples:
  tickwood view examples/detour.xml --scenario examples/detour.toml
  tickwood view run.mcap
  tickwood view --connect robot.local:1667")]
pub(crate) struct View {
    /// A tree, a Groot2 project, a recording (.mcap) or a log (.btlog)
    #[arg(required_unless_present = "connect")]
    file: Option<PathBuf>,
    /// A Groot2 publisher to watch, Tickwood's or BehaviorTree.CPP's
    #[arg(long, value_name = "HOST:PORT", value_parser = publisher)]
    #[arg(conflicts_with_all = ["file", "tree", "with", "Reading", "Scripting"])]
    connect: Option<String>,
    /// The tree to use, if not the file's main one
    #[arg(long, value_name = "ID")]
    tree: Option<String>,
    /// Another file whose trees it calls, or a folder of them
    #[arg(long, value_name = "PATH")]
    with: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    scripting: Scripting,
    /// The page's port [default: 8667, or else any free one]
    #[arg(long)]
    port: Option<u16>,
    /// The address to listen on. The page has no password
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into())]
    host: IpAddr,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
}

/// A host alone has Groot2's port, and a port alone is on this machine.
fn publisher(text: &str) -> Result<String, &'static str> {
    let text = text.trim().trim_start_matches("tcp://");
    match (text.parse::<u16>(), text.parse::<IpAddr>(), text.rsplit_once(':')) {
        (Ok(port), ..) => Ok(format!("127.0.0.1:{port}")),
        (_, Ok(host), _) => Ok(SocketAddr::new(host, Publisher::DEFAULT_PORT).to_string()),
        (.., Some((host, port))) if !host.is_empty() && port.parse::<u16>().is_ok() => Ok(text.to_owned()),
        (.., None) if !text.is_empty() => Ok(format!("{text}:{}", Publisher::DEFAULT_PORT)),
        _ => Err("expected a host and a port, such as robot.local:1667"),
    }
}

impl View {
    pub(crate) fn execute(self, out: &mut Out) -> Result<Exit, Problem> {
        let (host, port, opens) = (self.host, self.port, !self.no_open && std::io::stdout().is_terminal());
        let viewer = self.viewer()?;
        let listener = match port {
            Some(port) => listen((host, port).into()),
            None => listen((host, 8667).into()).or_else(|_| listen((host, 0).into())),
        }?;
        let shown = if host.is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { host };
        let url = format!("http://{}/", SocketAddr::new(shown, listener.local_addr()?.port()));
        writeln!(out, "{url}")?;
        out.flush()?;
        tell("note", "open that address in a browser; Ctrl-C ends the viewer");
        if opens {
            // The address is on the screen for whoever has no browser here.
            _ = open::that_detached(url);
        }
        viewer.serve(listener)?;
        Ok(Exit::Yes)
    }

    fn viewer(self) -> Result<Viewer, Problem> {
        let Some(file) = self.file else { return Ok(Viewer::live(&self.connect.unwrap_or_default())?) };
        let is =
            |wanted: &str| file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted));
        if is("mcap") || is("btlog") {
            if self.tree.is_some()
                || !self.with.is_empty()
                || self.reading.is_given()
                || self.scripting.is_given()
            {
                return Err(Problem::Other(
                    "a recording holds its own tree and answers, so options that give those have no effect"
                        .into(),
                ));
            }
            return Ok(if is("mcap") { Viewer::recording(file) } else { Viewer::btlog(file) }?);
        }
        let files = [&file].into_iter().chain(&self.scripting.scenario).chain(&self.reading.models);
        // A folder changes when a file is added to it.
        let files = files.chain(&self.with).cloned();
        Ok(Viewer::playground(files.collect(), self.tree, move || {
            Ok((self.reading.open(&file, &self.with)?, self.scripting.scenario(None)?))
        })?)
    }
}
