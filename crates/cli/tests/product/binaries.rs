//! Program binaries outlive the release that wrote them.

use crate::support::Home;

/// `weftcl compile` of release 0.1.0 made this from `kernel void k(global int *v) { v[get_global_id(0)] *= 2; }`.
/// It must never be made again.
const FIRST_RELEASE: &[u8] = include_bytes!("double-0.1.0.bin");

#[test]
fn a_binary_of_the_first_release_runs() {
    let home = Home::with("");
    std::fs::write(home.0.join("k.bin"), FIRST_RELEASE).unwrap();
    assert_eq!(home.weftcl("run LAUNCH k.bin").succeeds(), "0 2 4 6\n");
}
