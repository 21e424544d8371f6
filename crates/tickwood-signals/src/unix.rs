//! The calls into the system's C library.
//!
//! No safe wrapper can ask who handles a signal, or hand it back. Without both, a handler of the host's own would
//! be overridden, or would be followed by an end of the process that the host did not ask for.

#![expect(unsafe_code, reason = "`sigaction` has no safe form")]

use std::io::Read;
use std::os::fd::IntoRawFd;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicU32};

use libc::{SIG_DFL, SIGHUP, SIGINT, SIGTERM, c_int, sighandler_t};

const SIGNALS: [c_int; 3] = [SIGINT, SIGTERM, SIGHUP];

/// The first signal that came, or 0.
static HELD: AtomicI32 = AtomicI32::new(0);
/// The pipe that wakes the listening thread, and the process that has that thread.
static PIPE: AtomicI32 = AtomicI32::new(-1);
static PROCESS: AtomicU32 = AtomicU32::new(0);

/// If the thread cannot be started, no signal is held back in this process.
pub(crate) fn begin_in_this_process(on_signal: fn()) {
    HELD.store(0, SeqCst);
    let Ok((mut reader, writer)) = std::io::pipe() else { return };
    let listen = move || reader.read_exact(&mut [0]).map(|()| on_signal());
    if std::thread::Builder::new().name("tickwood signals".into()).spawn(listen).is_ok() {
        PIPE.store(writer.into_raw_fd(), SeqCst);
        PROCESS.store(std::process::id(), SeqCst);
    }
}

pub(crate) fn hold_signals() {
    replace_handlers(SIG_DFL, own_handler());
}

pub(crate) fn release_signals() {
    replace_handlers(own_handler(), SIG_DFL);
}

pub(crate) fn has_held_signal() -> bool {
    HELD.load(SeqCst) != 0
}

pub(crate) fn deliver_held_signal() {
    end_by(HELD.load(SeqCst));
}

fn replace_handlers(old: sighandler_t, new: sighandler_t) {
    for signal in SIGNALS {
        if handler_of(signal) == old {
            set_handler(signal, new);
        }
    }
}

fn own_handler() -> sighandler_t {
    handle as extern "C" fn(c_int) as sighandler_t
}

/// All that this calls is async-signal-safe, and leaves `errno` alone when it succeeds.
extern "C" fn handle(signal: c_int) {
    // Tokio and signal-hook call the handler that they replaced. The signal is then the host's.
    if ![own_handler(), SIG_DFL].contains(&handler_of(signal)) {
        return;
    }
    if PROCESS.load(SeqCst) != std::process::id() {
        end_by(signal);
    }
    match HELD.compare_exchange(0, signal, SeqCst, SeqCst) {
        // SAFETY: The pipe is never closed, and the buffer has the one byte that is written.
        Ok(_) => _ = unsafe { libc::write(PIPE.load(SeqCst), [0_u8].as_ptr().cast(), 1) },
        Err(_) if signal == SIGINT => end_by(signal),
        Err(_) => {}
    }
}

fn handler_of(signal: c_int) -> sighandler_t {
    // SAFETY: All zeros is a valid `sigaction`, and with a null action the call only fills that in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut current);
        current.sa_sigaction
    }
}

fn set_handler(signal: c_int, handler: sighandler_t) {
    // SAFETY: All zeros is a valid `sigaction`, and the handler is either the default or `handle`.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        // `SA_NODEFER` lets the handler raise its own signal.
        (action.sa_sigaction, action.sa_flags) = (handler, libc::SA_RESTART | libc::SA_NODEFER);
        libc::sigaction(signal, &raw const action, std::ptr::null_mut());
    }
}

fn end_by(signal: c_int) -> ! {
    set_handler(signal, SIG_DFL);
    // SAFETY: Neither call has a precondition. The first process of a container ignores the signal, and so exits
    // with the status that a shell would report.
    unsafe {
        libc::raise(signal);
        libc::_exit(128 + signal)
    }
}
