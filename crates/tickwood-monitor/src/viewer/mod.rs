//! A web page that shows a tree run. `docs/viewer.md` is its manual.

mod api;
mod files;
mod http;
mod live;
mod picture;
mod playground;
mod scene;
mod timeline;

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use api::{Mode, Session};
use live::Follower;
use playground::Playground;
use scene::Scene;
use tickwood::Project;
use tickwood_analysis::Scenario;

use crate::Error;

/// What `tickwood view` serves.
///
/// ```no_run
/// use tickwood_monitor::{Viewer, listen};
///
/// Viewer::recording("run.mcap")?.serve(listen(([127, 0, 0, 1], 8667).into())?)?;
/// # Ok::<(), tickwood_monitor::Error>(())
/// ```
pub struct Viewer(Arc<Mutex<Session>>);

impl Viewer {
    /// A tree to step through, with scripted leaves. `tree` is its ID, if it is not the project's main one.
    ///
    /// `load` is called again whenever one of `files`, or of the project's, changes. The first is the title.
    pub fn playground(
        files: Vec<PathBuf>,
        tree: Option<String>,
        load: impl Fn() -> Result<(Project, Scenario), Error> + Send + 'static,
    ) -> Result<Self, Error> {
        let mut scene = Scene::new(files.first().map(|file| file.display().to_string()).unwrap_or_default());
        let playground = Playground::open(files, tree, Box::new(load), &mut scene)?;
        Ok(Self::new(scene, Mode::Playground(Box::new(playground))))
    }

    /// A file that a [`Recorder`](crate::Recorder) wrote.
    pub fn recording(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self::new(files::recording(path.as_ref())?, Mode::Recording))
    }

    /// A `.btlog`, from BehaviorTree.CPP or from Tickwood.
    pub fn btlog(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self::new(files::btlog(path.as_ref())?, Mode::Recording))
    }

    /// A Groot2 publisher at `HOST:PORT`, which need not be there yet.
    pub fn live(address: &str) -> Result<Self, Error> {
        let mut scene = Scene::new(address.to_owned());
        scene.notice = Some(format!("Waiting for {address}"));
        let viewer = Self::new(scene, Mode::Live);
        let follower = Follower {
            address: address.to_owned(),
            session: Arc::downgrade(&viewer.0),
            start: Instant::now(),
        };
        let thread = std::thread::Builder::new().name("tickwood viewer".into()).spawn(|| follower.run());
        thread.map(|_| viewer).map_err(|error| Error::Other(error.to_string()))
    }

    /// Serves the page until the process ends. There is no password, so listen on loopback unless all who can
    /// connect may see the tree and its entries.
    pub fn serve(self, listener: TcpListener) -> Result<(), Error> {
        http::serve(listener, self.0).map_err(|error| Error::Other(format!("cannot serve the page: {error}")))
    }

    fn new(scene: Scene, mode: Mode) -> Self {
        Self(Arc::new(Mutex::new(Session { scene, mode })))
    }
}
