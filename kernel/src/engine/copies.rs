//! A thread's unfinished asynchronous copies. Each lands as late as the rules allow.

use std::collections::VecDeque;

pub(crate) struct Copy {
    pub to: u32,
    pub len: usize,
    pub bytes: [u8; 16],
    group: usize,
}

#[derive(Default)]
pub(crate) struct Copies {
    queue: VecDeque<Copy>,
    committed_groups: usize,
}

impl Copies {
    pub fn start(&mut self, to: u32, len: usize, bytes: [u8; 16]) {
        self.queue.push_back(Copy { to, len, bytes, group: self.committed_groups });
    }

    pub fn commit(&mut self) {
        self.committed_groups += 1;
    }

    /// The oldest copy, unless it is uncommitted or in the latest `pending` groups.
    pub fn finish_one(&mut self, pending: usize) -> Option<Copy> {
        self.queue.pop_front_if(|copy| copy.group + pending < self.committed_groups)
    }
}
