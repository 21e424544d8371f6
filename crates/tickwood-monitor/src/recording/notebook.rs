//! Carries notes from the ticking thread to the writing one, with no lock.
//!
//! Notes go onto pages that both threads see. A page's first word counts the words that may be read, so the writing
//! thread gets every finished step even if no other tick ever follows.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};

use super::capture::{Assembler, DETAIL_NOTE, Detail};
use super::queue::Queue;
use super::{Act, Step};

type Page = Arc<[AtomicU64]>;

const PAGE_WORDS: usize = 8 << 10;
const PAGE_BYTES: usize = PAGE_WORDS * 8;
/// Set in a page's count once nothing more will be written on it.
const IS_FULL: u64 = 1 << 63;
/// Steps are dropped while this many bytes wait to be written.
const MOST_WAITING: usize = 32 << 20;
/// The thread is woken early once this many do.
const WORTH_WAKING: usize = 1 << 20;

fn new_page() -> Page {
    (0..PAGE_WORDS).map(|_| AtomicU64::new(0)).collect()
}

pub(super) fn notebook(queue: &Arc<Queue>) -> (Notebook, Reader) {
    let ((pages, sent_pages), (details, sent_details), (read_pages, spare_pages)) =
        (channel(), channel(), channel());
    let mut notebook = Notebook {
        page: new_page(),
        used: 1,
        needs_review: false,
        dropped_in_a_row: None,
        is_lossless: false,
        bytes_sent: 0,
        pages,
        details,
        spare_pages: Mutex::new(spare_pages),
        queue: queue.clone(),
    };
    notebook.send_page();
    (notebook, Reader { pages: VecDeque::new(), next_word: 1, sent_pages, sent_details, read_pages })
}

/// The ticking thread's end.
pub(super) struct Notebook {
    page: Page,
    used: usize,
    /// Whether the end of this step must look at how far behind the writing thread is.
    needs_review: bool,
    /// While this is set, `page` is one that nobody reads.
    dropped_in_a_row: Option<u64>,
    pub(super) is_lossless: bool,
    bytes_sent: usize,
    pages: Sender<Page>,
    details: Sender<Detail>,
    /// It is never locked. The mutex only lets a recorder be `Sync`.
    spare_pages: Mutex<Receiver<Page>>,
    queue: Arc<Queue>,
}

impl Notebook {
    #[inline(always)]
    pub(super) fn add<const N: usize>(&mut self, note: [u64; N]) {
        let used = self.used;
        match self.page.get(used..).and_then(<[_]>::first_chunk::<N>) {
            Some(words) => {
                for (word, bits) in words.iter().zip(note) {
                    word.store(bits, Ordering::Relaxed);
                }
                self.used = used + N;
            }
            None => self.add_on_next_page(note),
        }
    }

    #[cold]
    #[inline(never)]
    fn add_on_next_page<const N: usize>(&mut self, note: [u64; N]) {
        if self.dropped_in_a_row.is_none() {
            self.put_page_away();
            self.send_page();
        }
        (self.used, self.needs_review) = (1, true);
        self.add(note);
    }

    pub(super) fn add_detail(&mut self, detail: Detail) {
        if self.dropped_in_a_row.is_none() {
            self.bytes_sent = self.bytes_sent.wrapping_add(detail.weight());
            _ = self.details.send(detail);
            self.add(DETAIL_NOTE);
            self.needs_review = true;
        }
    }

    /// Lets the writing thread read the step that has just ended.
    #[inline(always)]
    pub(super) fn end_step(&mut self) {
        self.page[0].store(self.used as u64, Ordering::Release);
        if self.needs_review || self.queue.has_failed() {
            self.review();
        }
    }

    /// Decides whether the next step is kept or dropped.
    #[cold]
    fn review(&mut self) {
        if let Some(dropped) = &mut self.dropped_in_a_row {
            *dropped += 1;
            self.queue.count_dropped();
        }
        if self.queue.waiting(self.bytes_sent) >= WORTH_WAKING {
            self.queue.wake_writer();
            if self.is_lossless {
                self.queue.wait_until_below(WORTH_WAKING, self.bytes_sent);
            }
        }
        let must_drop = self.queue.waiting(self.bytes_sent) >= MOST_WAITING || self.queue.has_failed();
        if !must_drop {
            self.stop_dropping();
        } else if self.dropped_in_a_row.is_none() {
            self.put_page_away();
            self.dropped_in_a_row = Some(0);
        }
        self.needs_review = must_drop;
    }

    fn stop_dropping(&mut self) {
        if let Some(dropped) = self.dropped_in_a_row.take() {
            self.send_page();
            if dropped > 0 {
                self.add_detail(Detail::End(Box::new(Act::Gap(dropped)), None, None));
            }
            self.page[0].store(self.used as u64, Ordering::Release);
        }
    }

    /// Lets the writing thread read all that is left.
    pub(super) fn close(&mut self) {
        self.stop_dropping();
        self.page[0].store(self.used as u64, Ordering::Release);
    }

    fn put_page_away(&mut self) {
        let spare = self.spare_pages.get_mut().unwrap_or_else(PoisonError::into_inner).try_recv();
        let full = std::mem::replace(&mut self.page, spare.unwrap_or_else(|_| new_page()));
        full[0].store(std::mem::replace(&mut self.used, 1) as u64 | IS_FULL, Ordering::Release);
    }

    fn send_page(&mut self) {
        self.used = 1;
        self.page[0].store(1, Ordering::Relaxed);
        self.bytes_sent = self.bytes_sent.wrapping_add(PAGE_BYTES);
        _ = self.pages.send(self.page.clone());
    }
}

/// The writing thread's end.
pub(super) struct Reader {
    pages: VecDeque<Page>,
    /// On the first of `pages`.
    next_word: usize,
    sent_pages: Receiver<Page>,
    sent_details: Receiver<Detail>,
    read_pages: Sender<Page>,
}

impl Reader {
    /// Reads the pages that have been begun so far. It ends even if ticks fill pages faster than it reads them.
    pub(super) fn read<E>(
        &mut self,
        assembler: &mut Assembler,
        queue: &Queue,
        mut each: impl FnMut(Step) -> Result<(), E>,
    ) -> Result<(), E> {
        self.pages.extend(self.sent_pages.try_iter());
        while let Some(page) = self.pages.front() {
            let count = page[0].load(Ordering::Acquire);
            let end = (count & !IS_FULL) as usize;
            let mut words = page[self.next_word..end].iter().map(|word| word.load(Ordering::Relaxed));
            while let Some(first) = words.next() {
                let next_detail = || {
                    let detail = self.sent_details.try_recv().expect("a detail is sent before its note");
                    queue.count_read(detail.weight());
                    detail
                };
                let next_word = || words.next().expect("a note lies on one page");
                assembler.read(first, next_word, next_detail).map_or(Ok(()), &mut each)?;
            }
            self.next_word = end;
            if count & IS_FULL == 0 {
                break;
            }
            self.next_word = 1;
            queue.count_read(PAGE_BYTES);
            // Pages that a slow disk has piled up are freed, and not all kept for later.
            if let Some(page) =
                self.pages.pop_front().filter(|_| self.pages.len() < WORTH_WAKING / PAGE_BYTES)
            {
                _ = self.read_pages.send(page);
            }
        }
        Ok(())
    }
}
