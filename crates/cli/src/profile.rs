//! Turns the lines that the library appends to `WEFT_PROFILE` into a table and a timeline.

use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fmt::Write;

pub struct Span<'a> {
    kind: &'a str,
    process: u32,
    track: &'a str,
    start_ns: u64,
    end_ns: u64,
    bytes: u64,
    name: &'a str,
}

/// In order of their starts, without a line that a full disk cut short.
pub fn parse(text: &str) -> Vec<Span<'_>> {
    let mut spans: Vec<_> = text.lines().filter_map(Span::parse).collect();
    spans.sort_by_key(|span| span.start_ns);
    spans
}

impl<'a> Span<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let [kind, process, track, start, end, bytes, name] = line.split('\t').collect::<Vec<_>>().try_into().ok()?;
        let (start_ns, end_ns, bytes) = (start.parse().ok()?, end.parse().ok()?, bytes.parse().ok()?);
        Some(Self { kind, process: process.parse().ok()?, track, start_ns, end_ns, bytes, name })
    }

    fn nanoseconds(&self) -> u64 {
        self.end_ns.saturating_sub(self.start_ns)
    }
}

pub fn table(spans: &[Span]) -> String {
    let mut groups = BTreeMap::<_, Vec<&Span>>::new();
    // A thread's work is part of a command that has its own line.
    for span in spans.iter().filter(|span| span.kind != "work") {
        groups.entry((span.kind, span.name)).or_default().push(span);
    }
    let total = |group: &[&Span]| group.iter().map(|span| span.nanoseconds()).sum::<u64>();
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, group)| std::cmp::Reverse(total(group)));
    let mut text = "kind         count    total ms   median ms      GB/s  name\n".to_owned();
    for ((kind, name), mut group) in groups {
        group.sort_by_key(|span| span.nanoseconds());
        let (count, nanoseconds, bytes) =
            (group.len(), total(&group) as f64, group.iter().map(|span| span.bytes).sum::<u64>());
        let rate = if kind == "transfer" { format!("{:.1}", bytes as f64 / nanoseconds) } else { String::new() };
        let (total, median) = (nanoseconds / 1e6, group[count / 2].nanoseconds() as f64 / 1e6);
        _ = writeln!(text, "{kind:<9}{count:>9}{total:>12.3}{median:>12.3}{rate:>10}  {name}");
    }
    text
}

/// In the Trace Event format. A thread's spans nest. Those of an out-of-order queue overlap, which the format does
/// not allow on one track, so such a queue gets as many as it needs.
pub fn timeline(spans: &[Span]) -> Value {
    let origin = spans.first().map_or(0, |span| span.start_ns);
    let (mut events, mut count) = (Vec::new(), 0);
    // The number of each track of a name, and when it is free.
    let mut tracks = BTreeMap::<_, Vec<(u32, u64)>>::new();
    for span in spans {
        let lanes = tracks.entry((span.process, span.track)).or_default();
        let is_thread = !span.track.starts_with("queue");
        let lane = lanes.iter().position(|&(_, free)| is_thread || free <= span.start_ns).unwrap_or_else(|| {
            count += 1;
            let name = json!({"name": span.track});
            events.push(json!({"ph": "M", "name": "thread_name", "pid": span.process, "tid": count, "args": name}));
            lanes.push((count, 0));
            lanes.len() - 1
        });
        lanes[lane].1 = span.end_ns;
        events.push(json!({
            "ph": "X", "cat": span.kind, "name": span.name, "pid": span.process, "tid": lanes[lane].0,
            "ts": (span.start_ns - origin) as f64 / 1e3, "dur": span.nanoseconds() as f64 / 1e3,
            "args": {"bytes": span.bytes},
        }));
    }
    json!({"traceEvents": events})
}
