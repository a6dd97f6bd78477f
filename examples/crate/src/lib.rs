/// How many primes are smaller than `limit`.
pub fn count_primes(limit: u32) -> usize {
    (2..limit).filter(|&number| is_prime(number)).count()
}

fn is_prime(number: u32) -> bool {
    (2..number).all(|divisor| number % divisor != 0)
}
