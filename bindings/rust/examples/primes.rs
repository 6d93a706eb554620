//! Counts primes on two threads. Build it with `cargo build --release --example primes --features enable`.
use std::thread;

fn count_primes(below: usize) -> usize {
    zonetick::zone!();
    zonetick::value!("numbers", below);
    let mut composite = vec![false; below];
    {
        zonetick::zone!("sieve");
        for factor in (2..below).take_while(|factor| factor * factor < below) {
            for multiple in (factor * factor..below).step_by(factor) {
                composite[multiple] = true;
            }
        }
    }
    composite.iter().skip(2).filter(|&&is| !is).count()
}

fn main() {
    for round in 1..=10 {
        let other = thread::spawn(move || count_primes(round * 50_000));
        let primes = count_primes(round * 100_000) - other.join().unwrap();
        zonetick::plot!("primes", primes);
        zonetick::message!("round {round} found {primes} primes in its upper half");
        zonetick::frame!();
    }
}
