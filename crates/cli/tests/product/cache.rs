//! The disk cache is only ever a shortcut.

use crate::support::{DOUBLE, Home, LAUNCH, outcome};
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::process::Command;
use std::thread;
use weft_program::cache::{Cache, Key};
use weft_tests::built;

fn launch(home: &Home) -> Command {
    let mut command = home.command(&*LAUNCH);
    command.arg("k.cl").env("OCL_ICD_VENDORS", built("libweftcl.so"));
    command
}

#[track_caller]
fn assert_doubles(command: &mut Command) {
    let run = outcome(command);
    assert_eq!((run.errors.clone(), run.succeeds()), (String::new(), "0 2 4 6\n".to_owned()));
}

/// With the inode of each, which changes when it is written again.
fn entries(home: &Home) -> Vec<(PathBuf, u64)> {
    let listing = fs::read_dir(home.0.join(".cache/weftcl")).unwrap().flatten();
    let mut entries: Vec<_> = listing.map(|entry| (entry.path(), entry.metadata().unwrap().ino())).collect();
    entries.sort();
    entries
}

#[test]
fn processes_that_race_leave_one_set_of_entries_for_the_next() {
    let home = Home::with(DOUBLE);
    thread::scope(|scope| (0..6).for_each(|_| _ = scope.spawn(|| assert_doubles(&mut launch(&home)))));
    let written = entries(&home);
    assert_doubles(&mut launch(&home));
    assert_eq!((written.len(), entries(&home)), (2, written));
}

#[test]
fn damaged_and_swapped_entries_are_replaced() {
    let home = Home::with(DOUBLE);
    assert_doubles(&mut launch(&home));
    let [first, second] = [0, 1].map(|index| entries(&home)[index].0.clone());
    let right = [&first, &second].map(|path| fs::read(path).unwrap());
    let flipped = |bytes: &Vec<u8>| [&bytes[..99], &[!bytes[99]], &bytes[100..]].concat();
    let halved = |bytes: &Vec<u8>| bytes[..bytes.len() / 2].to_vec();
    let swapped = [right[1].clone(), right[0].clone()];
    for damaged in [right.each_ref().map(flipped), right.each_ref().map(halved), swapped, Default::default()] {
        [&first, &second].into_iter().zip(damaged).for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
        assert_doubles(&mut launch(&home));
        assert!([&first, &second].map(|path| fs::read(path).unwrap()) == right);
    }
}

#[test]
fn a_cache_that_cannot_be_written_is_done_without() {
    let home = Home::with(DOUBLE);
    for place in [home.0.join("k.cl"), "/proc".into()] {
        assert_doubles(launch(&home).env("XDG_CACHE_HOME", place));
    }
    assert_doubles(launch(&home).env_remove("HOME"));
}

#[test]
fn what_another_user_could_have_written_is_not_loaded() {
    let home = Home::with("");
    let (cache, key) = (Cache { directory: &home.0.join("cache"), limit_bytes: 1 << 20 }, Key::new("test", &1));
    cache.store(&key, &7).unwrap();
    assert_eq!(cache.load(&key), Some(7));
    let entry = fs::read_dir(cache.directory).unwrap().next().unwrap().unwrap().path();
    fs::set_permissions(entry, Permissions::from_mode(0o620)).unwrap();
    assert_eq!(cache.load::<i32>(&key), None);
    fs::set_permissions(cache.directory, Permissions::from_mode(0o777)).unwrap();
    assert!(cache.store(&key, &7).unwrap_err().to_string().contains("other users"));
}

#[test]
fn the_cache_stays_under_its_limit_and_keeps_the_newest() {
    let home = Home::with("");
    let cache = Cache { directory: &home.0.join("cache"), limit_bytes: 1 << 20 };
    for number in 0..600 {
        let (key, value) = (Key::new("test", &number), vec![1u8; 100 + number * 37]);
        cache.store(&key, &value).unwrap();
        assert!(cache.usage().unwrap().1 <= cache.limit_bytes);
        assert_eq!(cache.load(&key), Some(value));
    }
}
