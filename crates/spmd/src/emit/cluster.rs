//! Accesses that lie side by side, and the wide accesses that can stand for them.

use super::access::Request;
use super::mask::Mask;
use super::writer::Writer;

/// Requests that differ only in their constants.
pub struct Cluster<'r> {
    /// By ascending constant.
    pub requests: Vec<&'r Request>,
    pub size: i64,
}

/// Runs of neighbouring elements that together cover a cluster.
pub struct Windows {
    pub length: usize,
    /// The first element's distance from the pattern's pointer, in bytes.
    pub starts: Vec<i64>,
}

impl Windows {
    /// The window that holds the element at `distance`, and its place there.
    pub fn find(&self, distance: i64, size: i64) -> (usize, usize) {
        let window = self.starts.partition_point(|&start| start <= distance) - 1;
        (window, ((distance - self.starts[window]) / size) as usize)
    }
}

impl<'r> Cluster<'r> {
    /// Groups requests whose constants lie within `reach` bytes and a whole number of elements of each other.
    pub fn all(requests: impl IntoIterator<Item = &'r Request>, size: i64, reach: i64) -> Vec<Self> {
        let mut sorted: Vec<_> = requests.into_iter().collect();
        sorted.sort_by_key(|request| request.constant);
        let mut clusters: Vec<Self> = Vec::new();
        for request in sorted {
            let fits = |cluster: &&mut Self| {
                let distance = request.constant - cluster.requests[0].constant;
                request.is_beside(cluster.requests[0]) && distance < reach && distance % size == 0
            };
            match clusters.iter_mut().rfind(fits) {
                Some(cluster) => cluster.requests.push(request),
                None => clusters.push(Self { requests: vec![request], size }),
            }
        }
        clusters
    }

    pub fn mask(&self) -> &'r Mask {
        &self.requests[0].mask
    }

    /// The cluster's elements that may be touched: distance from the pointer, request and lane.
    pub fn elements(&self, lanes: &[i64]) -> Vec<(i64, usize, usize)> {
        let each = self.requests.iter().enumerate().flat_map(|(index, request)| {
            request.mask.lanes().map(move |lane| (request.constant + lanes[lane], index, lane))
        });
        let mut elements: Vec<_> = each.collect();
        elements.sort_unstable();
        elements
    }

    /// Windows of at most `longest` elements, if at most `most` are enough.
    pub fn windows(&self, lanes: &[i64], longest: usize, most: usize) -> Option<Windows> {
        let elements = self.elements(lanes);
        let (first, last) = (elements[0].0, elements[elements.len() - 1].0);
        let length = (((last - first) / self.size + 1) as usize).next_power_of_two().clamp(2, longest);
        let mut starts = vec![first];
        for &(distance, ..) in &elements {
            if distance >= starts[starts.len() - 1] + length as i64 * self.size {
                starts.push(distance);
            }
        }
        // Under a dynamic mask each element must belong to one lane, whose bit it then takes.
        let shared = elements.windows(2).any(|pair| pair[0].0 == pair[1].0 && pair[0].2 != pair[1].2);
        let aligned = lanes.iter().all(|distance| distance % self.size == 0);
        (aligned && starts.len() <= most && (self.mask().is_known() || !shared)).then_some(Windows { length, starts })
    }

    /// The mask of a window, given the lane that each element belongs to.
    pub fn window_mask(&self, owners: &[Option<usize>], writer: &mut Writer) -> Mask {
        match self.mask() {
            Mask::Known { .. } => Mask::known(owners.len() as u32, |element| owners[element].is_some()),
            Mask::Dynamic(active) => {
                let picks: Vec<_> = owners.iter().map(|owner| owner.or(Some(active.ty.lanes as usize))).collect();
                Mask::Dynamic(writer.shuffle(active, &active.ty.constant(0), &picks))
            }
        }
    }

    /// Splits the cluster into records: runs of at most `longest` neighbouring fields. A field may repeat.
    pub fn records(&self, longest: usize) -> Vec<Vec<&'r Request>> {
        let mut records: Vec<Vec<&Request>> = Vec::new();
        for &request in &self.requests {
            let continues = |record: &&mut Vec<&Request>| {
                request.constant - record[record.len() - 1].constant <= self.size
                    && request.constant - record[0].constant < longest as i64 * self.size
            };
            match records.last_mut().filter(continues) {
                Some(record) => record.push(request),
                None => records.push(vec![request]),
            }
        }
        records
    }
}
