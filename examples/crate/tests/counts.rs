use primes::count_primes;

#[test]
fn the_limit_itself_does_not_count() {
    let counts: Vec<usize> = (0..13).map(count_primes).collect();
    assert_eq!(counts, [0, 0, 0, 1, 2, 2, 3, 3, 4, 4, 4, 4, 5]);
}

#[test]
fn larger_counts_match_the_tables() {
    for (limit, count) in [(100, 25), (1_000, 168), (8_000, 1_007), (10_000, 1_229)] {
        assert_eq!(count_primes(limit), count);
    }
}
