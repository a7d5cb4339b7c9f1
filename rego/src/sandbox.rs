//! Starts the worker, and reads its answer.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::Mutex;

use shared::policy::{Evaluation, Policies, PolicyError, PolicySettings};

use crate::Folder;
use crate::protocol::{Event, Job, OUT_OF_MEMORY, OUT_OF_TIME, WORKER_ARGUMENTS};

/// Policies that run in a process of their own. The program must first ask [`is_worker`](crate::is_worker).
#[derive(Debug)]
pub struct Sandbox {
    folder: Result<Folder, PolicyError>,
    /// A worker that has no job yet. Its limits start with the job, and it ends when its input is closed.
    waiting: Mutex<Option<Child>>,
}

impl Sandbox {
    /// A folder that could not be read becomes the error of each review.
    pub fn new(folder: Result<Folder, PolicyError>) -> Self {
        Self { folder, waiting: Mutex::default() }
    }

    /// Starts the first review's worker now, so that it loads while the plan is read.
    #[must_use]
    pub fn with_worker_waiting(self) -> Self {
        Self { waiting: Mutex::new(start().ok()), ..self }
    }
}

impl Policies for Sandbox {
    fn run(&self, plans: &str, settings: &PolicySettings) -> Result<Evaluation, PolicyError> {
        let folder = self.folder.as_ref().map_err(Clone::clone)?;
        let job = Job { folder: Cow::Borrowed(folder), settings: Cow::Borrowed(settings) };
        let waiting = self.waiting.lock().ok().and_then(|mut waiting| waiting.take());
        let mut worker = waiting.map_or_else(start, Ok).map_err(|_| PolicyError::Stopped { place: None })?;
        // The worker writes nothing until it has read everything. If it dies first, its exit code says why.
        let _ = worker.stdin.take().map(|input| send(input, &job, plans));

        let mut place = None;
        for line in worker.stdout.take().into_iter().flat_map(|output| BufReader::new(output).lines()) {
            match line.ok().and_then(|line| serde_json::from_str(&line).ok()) {
                Some(Event::Reached(reached)) => place = Some(reached),
                Some(Event::Finished(result)) => {
                    // The answer need not wait while the system frees the worker's memory.
                    std::thread::spawn(move || worker.wait());
                    return result;
                }
                None => break,
            }
        }
        let code = worker.wait().ok().and_then(|status| status.code());
        Err(match code {
            Some(OUT_OF_TIME) => PolicyError::OutOfTime { place, seconds: settings.seconds() },
            Some(OUT_OF_MEMORY) => PolicyError::OutOfMemory { place, mib: settings.memory_mib() },
            _ => PolicyError::Stopped { place },
        })
    }
}

/// Its stderr is dropped, since a panic's message can quote the plan.
fn start() -> io::Result<Child> {
    Command::new(std::env::current_exe()?)
        .args(WORKER_ARGUMENTS)
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
}

fn send(mut input: ChildStdin, job: &Job<'_>, plans: &str) -> io::Result<()> {
    input.write_all(&serde_json::to_vec(job)?)?;
    input.write_all(b"\n")?;
    input.write_all(plans.as_bytes())
}
