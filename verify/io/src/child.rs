//! The one way to start a process, so that none outlives the command.
//!
//! Each child leads a process group, which is killed when its [`Child`] is dropped. A signal that
//! ends the command drops nothing. So each child also has a watchdog: a shell that waits on a pipe
//! from the command, and kills the group when that closes. Unlike a signal handler, this also covers
//! SIGKILL and an abort, and leaves `nohup` in force.

use std::io::{self, Read};
use std::ops::{Deref, DerefMut};
use std::process::{self, Command, Output, Stdio};
use std::thread;

/// A process that ends, with all that it has started, when this is dropped or the command ends.
///
/// Ctrl-C does not reach it, so the command decides what an interruption means.
pub struct Child {
    process: process::Child,
    #[cfg(unix)]
    _watchdog: unix::Watchdog,
}

impl Child {
    /// Starts `command`. It is taken by value, as it is given a hook that is tied to this child's watchdog.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        #[cfg(unix)]
        let watchdog = unix::Watchdog::over(&mut command)?;
        Ok(Self {
            process: command.spawn()?,
            #[cfg(unix)]
            _watchdog: watchdog,
        })
    }

    /// Runs `command` to its end, as [`Command::output`] does.
    pub fn output(mut command: Command) -> io::Result<Output> {
        fn drain(pipe: Option<impl Read>) -> io::Result<Vec<u8>> {
            let mut bytes = Vec::new();
            pipe.expect("it is piped").read_to_end(&mut bytes).map(|_| bytes)
        }

        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = Self::spawn(command)?;
        let errors = child.stderr.take();
        let errors = thread::spawn(|| drain(errors));
        let stdout = drain(child.stdout.take())?;
        let stderr = errors.join().expect("reading does not panic")?;
        Ok(Output { status: child.wait()?, stdout, stderr })
    }
}

impl Deref for Child {
    type Target = process::Child;

    fn deref(&self) -> &process::Child {
        &self.process
    }
}

impl DerefMut for Child {
    fn deref_mut(&mut self) -> &mut process::Child {
        &mut self.process
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        #[cfg(unix)]
        unix::kill_group(&self.process);
        drop(self.process.kill());
        drop(self.process.wait());
    }
}

#[cfg(unix)]
mod unix {
    use std::io::{self, PipeWriter, Write};
    use std::os::unix::process::CommandExt;
    use std::process::{self, Command, Stdio};

    use rustix::process::{Pid, Signal, kill_process_group};

    /// Reads the id of a process group, waits for the end of its input, and kills the group.
    const SCRIPT: &str = r#"read group || exit; read end; kill -s KILL -- "-$group""#;

    pub struct Watchdog {
        shell: process::Child,
        /// Closed by the system when the command ends, however it ends.
        _to_shell: PipeWriter,
    }

    impl Watchdog {
        /// Watches the process that `command` starts next.
        pub fn over(command: &mut Command) -> io::Result<Self> {
            let (input, to_shell) = io::pipe()?;
            let mut to_watchdog = to_shell.try_clone()?;
            let shell = (Command::new("/bin/sh").args(["-c", SCRIPT]).process_group(0))
                .stdin(input)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .map_err(|error| io::Error::other(format!("cannot run /bin/sh: {error}")))?;
            // The child itself sends its id, before `exec`, so there is no moment at which it runs unwatched.
            let announce = move || writeln!(to_watchdog, "{}", process::id());
            #[expect(unsafe_code, reason = "code runs between fork and exec")]
            // SAFETY: `announce` calls only `getpid` and `write`, which are async-signal-safe, and
            // formats the number on the stack. It takes no lock and does not allocate.
            unsafe {
                command.process_group(0).pre_exec(announce)
            };
            Ok(Self { shell, _to_shell: to_shell })
        }
    }

    impl Drop for Watchdog {
        fn drop(&mut self) {
            drop(self.shell.kill());
            drop(self.shell.wait());
        }
    }

    pub fn kill_group(leader: &process::Child) {
        let _ = kill_process_group(Pid::from_child(leader), Signal::KILL);
    }
}
