//! A few thousand lines of a run. Each field is a column, so that a filter reads only what it asks about.

use super::ThreadId;

pub const PAGE_LENGTH: usize = 1 << 13;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub launch: u32,
    pub id: ThreadId,
    pub site: u32,
    pub text: &'a [u8],
}

#[derive(Clone, Default)]
pub struct Page {
    pub launches: Vec<u32>,
    pub blocks: Vec<u64>,
    pub threads: Vec<u16>,
    pub sites: Vec<u32>,
    /// Where each line's newline stands in `text`.
    text_ends: Vec<u32>,
    text: Vec<u8>,
    /// Whether a line has a newline inside it, as one from a saved run may.
    pub has_inner_newline: bool,
}

impl Page {
    pub fn len(&self) -> usize {
        self.text_ends.len()
    }

    pub fn push(&mut self, line: Line) {
        self.launches.push(line.launch);
        self.blocks.push(line.id.block);
        self.threads.push(line.id.thread);
        self.sites.push(line.site);
        self.text.extend(line.text);
        self.text_ends.push(self.text.len() as u32);
        self.text.push(b'\n');
        self.has_inner_newline |= line.text.contains(&b'\n');
        if self.len() == PAGE_LENGTH {
            self.launches.shrink_to_fit();
            self.blocks.shrink_to_fit();
            self.threads.shrink_to_fit();
            self.sites.shrink_to_fit();
            self.text_ends.shrink_to_fit();
            self.text.shrink_to_fit();
        }
    }

    #[inline]
    pub fn line(&self, index: usize) -> Line<'_> {
        let text = &self.text[self.text_start(index)..self.text_ends[index] as usize];
        Line { launch: self.launches[index], id: self.id(index), site: self.sites[index], text }
    }

    #[inline]
    pub fn id(&self, index: usize) -> ThreadId {
        ThreadId { block: self.blocks[index], thread: self.threads[index] }
    }

    /// The text of all lines, with a newline between each two.
    pub fn text(&self) -> &[u8] {
        self.text.strip_suffix(b"\n").unwrap_or_default()
    }

    #[inline]
    pub fn text_start(&self, index: usize) -> usize {
        if index == 0 { 0 } else { self.text_ends[index - 1] as usize + 1 }
    }

    /// The line that holds this offset of the text, or ends there. It is known to be `first` or a later one.
    pub fn line_at(&self, offset: usize, first: usize) -> usize {
        // Where many lines match, the answer is near, so the range to search starts small and doubles.
        let ends = &self.text_ends[first..];
        let mut reach = 1;
        while reach < ends.len() && (ends[reach - 1] as usize) < offset {
            reach *= 2;
        }
        first + ends[..reach.min(ends.len())].partition_point(|&end| (end as usize) < offset)
    }
}
