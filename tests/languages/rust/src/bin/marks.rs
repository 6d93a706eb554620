//! Every macro, and zones that end by a panic and by `?`.
#![deny(warnings)]
use std::{panic, thread};

fn evaluated() -> u64 {
    println!("evaluated");
    u64::MAX
}

fn leaves_early(fail: bool) -> Option<()> {
    zonetick::zone!();
    (!fail).then_some(())?;
    zonetick::zone!("not reached");
    None
}

fn main() {
    zonetick::zone!("an outer zone");
    for round in 0..3 {
        zonetick::zone_dynamic!("round {}", round % 2);
        zonetick::text!("é\"{round}");
        zonetick::value!("signed", -round);
        zonetick::plot!("level", 1.5);
        zonetick::frame!();
        leaves_early(true);
    }
    zonetick::value!("large", evaluated());
    zonetick::message!("recording: {}", zonetick::is_recording());
    let worker = thread::Builder::new().name("worker".into()).spawn(|| {
        zonetick::zone!("panics");
        zonetick::zone!();
        panic::resume_unwind(Box::new(()));
    });
    assert!(worker.unwrap().join().is_err());
}
