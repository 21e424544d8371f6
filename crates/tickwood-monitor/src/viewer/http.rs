//! The web server. It has the page's files in the binary, one address for questions, and nothing else.

use std::io;
use std::net::{IpAddr, TcpListener};
use std::sync::{Arc, Mutex, PoisonError};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header, uri::Authority};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};

use super::api::Session;
use crate::diagram::ICONS;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 9] = [
    ("/style.css", "text/css; charset=utf-8", include_str!("page/style.css")),
    ("/logo.svg", "image/svg+xml", include_str!("page/logo.svg")),
    ("/main.js", SCRIPT, include_str!("page/main.js")),
    ("/model.js", SCRIPT, include_str!("page/model.js")),
    ("/dom.js", SCRIPT, include_str!("page/dom.js")),
    ("/camera.js", SCRIPT, include_str!("page/camera.js")),
    ("/tree.js", SCRIPT, include_str!("page/tree.js")),
    ("/panel.js", SCRIPT, include_str!("page/panel.js")),
    ("/transport.js", SCRIPT, include_str!("page/transport.js")),
];

type Shared = Arc<Mutex<Session>>;

pub(super) fn serve(listener: TcpListener, session: Shared) -> io::Result<()> {
    let page = include_str!("page/index.html").replace("<!-- icons -->", ICONS);
    let mut router =
        Router::new().route("/", get(([(header::CONTENT_TYPE, "text/html; charset=utf-8")], page)));
    for (path, content_type, content) in FILES {
        router = router.route(path, get(([(header::CONTENT_TYPE, content_type)], content)));
    }
    let router = router.route("/api", post(answer)).layer(middleware::from_fn(guard)).with_state(session);
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await })
}

async fn guard(request: Request, next: Next) -> Response {
    let mut response = match refusal(request.headers()) {
        Some(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
        None => next.run(request).await,
    };
    for (name, value) in [
        (
            header::CONTENT_SECURITY_POLICY,
            "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
        ),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Any other name could be one that a web site has pointed at this machine, to read the page as its own.
fn refusal(headers: &HeaderMap) -> Option<&'static str> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let is_own = |name: &str| {
        name.eq_ignore_ascii_case("localhost") || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    };
    if !host.parse::<Authority>().is_ok_and(|authority| is_own(authority.host())) {
        return Some("open this page as `localhost`, or by its IP address");
    }
    let is_foreign = headers.get(header::ORIGIN).is_some_and(|origin| *origin != format!("http://{host}"));
    is_foreign.then_some("requests from other pages are refused")
}

async fn answer(State(session): State<Shared>, headers: HeaderMap, body: Bytes) -> Response {
    // A form on another site cannot send this type.
    if !headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"))
    {
        return (StatusCode::UNSUPPORTED_MEDIA_TYPE, "a request must be application/json").into_response();
    }
    let request = serde_json::from_slice(&body).map_err(|error| error.to_string());
    let mut session = session.lock().unwrap_or_else(PoisonError::into_inner);
    match request.and_then(|request| session.answer(request).map_err(|error| error.to_string())) {
        Ok(answer) => ([(header::CONTENT_TYPE, "application/json")], answer.to_string()).into_response(),
        Err(problem) => (StatusCode::BAD_REQUEST, problem).into_response(),
    }
}
