//! The process in which the policies run.

use std::io::{self, BufRead, Write};
use std::mem::ManuallyDrop;
use std::process::exit;
use std::time::{Duration, Instant};

use shared::policy::{Place, PolicySettings};

use crate::compile::compile;
use crate::evaluate::evaluate;
use crate::protocol::{Event, Job, OUT_OF_MEMORY, OUT_OF_TIME, WORKER_ARGUMENTS};

/// A process fills a few tens of MiB at most in this time.
const WATCH_INTERVAL: Duration = Duration::from_millis(10);

/// Whether this process was started as a worker.
pub fn is_worker() -> bool {
    std::env::args_os().skip(1).eq(WORKER_ARGUMENTS)
}

/// Runs the job on stdin, and ends the process.
pub fn run_worker() -> ! {
    exit(if work().is_ok() { 0 } else { 2 })
}

fn work() -> io::Result<()> {
    let (mut input, mut line) = (io::stdin().lock(), String::new());
    input.read_line(&mut line)?;
    let job: Job<'_> = serde_json::from_str(&line)?;
    let settings = job.settings.clone().into_owned();
    std::thread::Builder::new().spawn(move || watch(&settings))?;

    let plans = io::read_to_string(input)?;
    // With nobody to read it, the last line fails too, and that is reported.
    let on_reach = |place: &Place| drop(send(&Event::Reached(place.clone())));
    // The process ends next, so the plan that the engine holds is not worth freeing.
    let program = compile(&job.folder, &job.settings).map(ManuallyDrop::new);
    let result = program.and_then(|mut program| evaluate(&mut program, &job.folder, &plans, on_reach));
    send(&Event::Finished(result))
}

fn send(event: &Event) -> io::Result<()> {
    let mut line = serde_json::to_vec(event)?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}

/// Ends the process at a limit, even inside a builtin, and even if the review that started it has gone.
fn watch(settings: &PolicySettings) {
    let (start, most_bytes) = (Instant::now(), u64::from(settings.memory_mib()) << 20);
    while start.elapsed().as_secs() < settings.seconds().into() {
        if memory_stats::memory_stats().is_some_and(|usage| usage.physical_mem as u64 > most_bytes) {
            exit(OUT_OF_MEMORY);
        }
        std::thread::sleep(WATCH_INTERVAL);
    }
    exit(OUT_OF_TIME);
}
