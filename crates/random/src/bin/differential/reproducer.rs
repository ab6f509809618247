//! A failure as one file of OpenCL C. Its first comment holds the setting and its last the data; the rest may be edited.

use crate::setting::Setting;
use std::{fs, io, path::Path};
use weft_abi::protocol::{decode, encode};
use weft_random::Launch;

const DATA: &str = "// data: ";

pub fn write(file: &Path, setting: &Setting, launch: &Launch, reason: &str) -> io::Result<()> {
    let mut data = launch.clone();
    data.source.clear();
    let reason = reason.trim_end().replace('\n', "\n// ");
    fs::write(file, format!("// {setting}\n// {reason}\n{launch}{DATA}{}\n", hex::encode(encode(&data))))
}

pub fn read(file: &Path) -> io::Result<(Setting, Launch)> {
    let text = fs::read_to_string(file)?;
    let parse = || {
        let (source, data) = text.rsplit_once(DATA)?;
        let mut launch: Launch = decode(&hex::decode(data.trim()).ok()?)?;
        launch.source = source.to_owned();
        Some((Setting::parse(source.lines().next()?), launch))
    };
    parse().ok_or_else(|| io::Error::other(format!("{} is not a reproducer", file.display())))
}
