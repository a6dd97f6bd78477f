use std::time::Instant;

const ROUNDS: usize = 5;

fn main() {
    // From the environment, so that the compiler cannot work out the answer.
    let seed: u64 = std::env::var("HILLCLIMB_SEED").map_or(0, |text| text.parse().unwrap());
    let limit = 8_000 + (seed % 16) as u32;
    let mut total = 0;
    let times = (0..ROUNDS).map(|round| {
        let start = Instant::now();
        total += primes::count_primes(limit + round as u32);
        start.elapsed()
    });
    let best = times.min().unwrap();
    println!("{total} primes\nbest of {ROUNDS}: {best:?}");
}
