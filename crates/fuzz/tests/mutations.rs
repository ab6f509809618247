use weft_fuzz::PARSERS;

#[test]
fn every_parser_survives_mutations_of_an_input_that_it_accepts() {
    let mut random = fastrand::Rng::with_seed(1);
    for parser in PARSERS {
        assert!((parser.accepts)(parser.example), "{}", parser.name);
        let mutant = |_| {
            let mut bytes = parser.example.to_vec();
            for _ in 0..random.usize(1..4) {
                let (at, other) = (random.usize(..bytes.len()), bytes[random.usize(..bytes.len())]);
                match random.u8(..4) {
                    0 => bytes.insert(at, other),
                    1 => _ = bytes.remove(at),
                    2 => bytes[at] ^= 1 << random.u8(..8),
                    _ => bytes[at] = random.u8(..),
                }
            }
            (parser.accepts)(&bytes)
        };
        let accepted = (0..20_000).map(mutant).filter(|&accepted| accepted).count();
        assert!((100..19_900).contains(&accepted), "{} accepted {accepted}", parser.name);
    }
}
