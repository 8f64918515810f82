//! Some of a store's rows, as a bit for each.

use std::ops::Range;

use super::page::PAGE_LENGTH;
use super::store::Store;

const WORD_BITS: usize = u64::BITS as usize;
/// Sorting one row takes about as long as looking up this many in a set.
const COST_OF_SORTING: usize = 100;

pub struct RowSet {
    words: Vec<u64>,
}

/// One page's part of a set. Its indices count from the start of the page.
pub struct PageRows<'a> {
    words: &'a mut [u64],
}

impl RowSet {
    pub fn of_range(rows: Range<usize>) -> Self {
        let mut words = vec![0; rows.end.div_ceil(WORD_BITS)];
        if !rows.is_empty() {
            let last = words.len() - 1;
            words[rows.start / WORD_BITS..].fill(u64::MAX);
            words[rows.start / WORD_BITS] &= u64::MAX << (rows.start % WORD_BITS);
            words[last] &= u64::MAX >> (words.len() * WORD_BITS - rows.end);
        }
        Self { words }
    }

    pub fn len(&self) -> usize {
        count_ones(&self.words)
    }

    /// In order of arrival.
    pub fn to_vec(&self) -> Vec<u32> {
        let mut rows = Vec::with_capacity(self.len());
        for (index, &word) in self.words.iter().enumerate() {
            rows.extend(ones(word).map(|bit| (index * WORD_BITS + bit) as u32));
        }
        rows
    }

    /// By launch and thread. `sorted` is in that order, and has at least the rows of the set.
    pub fn by_thread(&self, store: &Store, sorted: &[u32]) -> Vec<u32> {
        let length = self.len();
        if length == sorted.len() {
            return sorted.into();
        }
        if length < sorted.len() / COST_OF_SORTING {
            return store.sorted_by_thread(self.to_vec().into_iter());
        }
        // Each row is written, and overwritten unless it counts: a branch here would often be mispredicted.
        let mut kept = vec![0; length + 1];
        let mut count = 0;
        for &row in sorted {
            let word = self.words.get(row as usize / WORD_BITS).copied().unwrap_or(0);
            kept[count] = row;
            count += ((word >> (row as usize % WORD_BITS)) & 1) as usize;
        }
        kept.truncate(count);
        kept
    }

    pub fn pages(&mut self) -> impl Iterator<Item = PageRows<'_>> {
        self.words.chunks_mut(PAGE_LENGTH / WORD_BITS).map(|words| PageRows { words })
    }
}

impl PageRows<'_> {
    pub fn len(&self) -> usize {
        count_ones(self.words)
    }

    pub fn retain(&mut self, mut passes: impl FnMut(usize) -> bool) {
        for (index, word) in self.words.iter_mut().enumerate() {
            let mut passing = 0;
            for bit in ones(*word) {
                passing |= u64::from(passes(index * WORD_BITS + bit)) << bit;
            }
            *word = passing;
        }
    }

    /// Like [`Self::retain`], for a test that can skip ahead: it gives the first index from some one on that passes.
    pub fn retain_found(&mut self, mut next_passing: impl FnMut(usize) -> Option<usize>) {
        let mut passing = [0; PAGE_LENGTH / WORD_BITS];
        let mut from = 0;
        while let Some(candidate) = self.first_from(from)
            && let Some(found) = next_passing(candidate)
        {
            passing[found / WORD_BITS] |= 1 << (found % WORD_BITS);
            from = found + 1;
        }
        for (word, passing) in self.words.iter_mut().zip(passing) {
            *word &= passing;
        }
    }

    fn first_from(&self, from: usize) -> Option<usize> {
        let mut index = from / WORD_BITS;
        let mut word = self.words.get(index)? & (u64::MAX << (from % WORD_BITS));
        while word == 0 {
            index += 1;
            word = *self.words.get(index)?;
        }
        Some(index * WORD_BITS + word.trailing_zeros() as usize)
    }
}

fn count_ones(words: &[u64]) -> usize {
    words.iter().map(|word| word.count_ones() as usize).sum()
}

/// The places of a word's set bits, lowest first.
fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if word == 0 {
            return None;
        }
        let lowest = word.trailing_zeros() as usize;
        word &= word - 1;
        Some(lowest)
    })
}
