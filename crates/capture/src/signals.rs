//! Outliving the signals that end the program, so that what it finished can be saved.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, AtomicU32, Ordering::SeqCst};

use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, c_int};
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use signal_hook::iterator::{Handle, SignalsInfo};

/// While it lives, signals that ask for an end go to the program instead.
pub struct Signals {
    state: Arc<State>,
    handle: Handle,
}

#[derive(Default)]
struct State {
    program: AtomicI32,
    count: AtomicU32,
}

impl Signals {
    #[allow(unsafe_code)]
    pub fn catch() -> io::Result<Self> {
        let wanted = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|&it| !is_ignored(it));
        let mut signals = SignalsInfo::<WithRawSiginfo>::new(wanted)?;
        let this = Self { state: Arc::default(), handle: signals.handle() };
        let state = this.state.clone();
        std::thread::spawn(move || {
            for signal in &mut signals {
                state.count.fetch_add(1, SeqCst);
                let program = state.program.load(SeqCst);
                // What the terminal sends has reached the program already.
                if program != 0 && signal.si_code != libc::SI_KERNEL {
                    // SAFETY: the call takes no pointers.
                    unsafe { libc::kill(program, signal.si_signo) };
                }
            }
        });
        Ok(this)
    }

    /// Names the process to pass signals on to, or with `None` says that it has ended.
    pub fn forward_to(&self, process: Option<u32>) {
        self.state.program.store(process.unwrap_or(0) as i32, SeqCst);
    }

    /// After one signal the launches in hand are still traced. After two they are not.
    pub fn insisted(&self) -> bool {
        self.state.count.load(SeqCst) > 1
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        self.handle.close();
    }
}

/// An ignored signal, as under `nohup`, must stay ignored for the program to inherit that.
#[allow(unsafe_code)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and a null action only reads the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}
