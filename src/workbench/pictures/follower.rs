//! The thread that reads and decodes one open picture, again whenever its file changes.

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, after, bounded, never, select, unbounded};

use super::source::{Reader, Source};
use crate::cancel::Cancel;
use crate::finding::{Code, Failure, Result};
use crate::picture::{self, Format, Picture, Reading};
use crate::remote::pictures::Look;
use crate::threads::catch_panic;
use crate::workbench::shared::Shared;
use crate::workbench::workers::{Busy, Workers};

/// Between two looks at a file that is watched.
const PAUSE: Duration = Duration::from_millis(100);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
/// A file that cannot be decoded is taken for half written until it has been left alone for this long.
const SETTLING: Duration = Duration::from_secs(2);

/// Asks for a look at the file.
#[derive(Clone)]
pub(super) struct Order {
    pub source: Source,
    pub reading: Reading,
    /// The run that has written whatever has changed.
    pub run: Option<u64>,
    /// That run is still going on.
    pub is_running: bool,
    /// The looks are to go on until the next order.
    pub keeps_looking: bool,
}

/// The file as it was at one time.
#[derive(Clone)]
pub struct Version {
    pub picture: Arc<Picture>,
    /// The run that wrote it, if one is known to have.
    pub run: Option<u64>,
    /// Such as `on orin`. The tab may have moved on to another target's file since.
    pub place: String,
    bytes: Arc<Vec<u8>>,
}

#[derive(Clone, Default)]
pub struct Versions {
    pub current: Option<Version>,
    /// The last that came before the run which wrote the current one.
    pub previous: Option<Version>,
    /// Why the file as it is now cannot be shown.
    pub failure: Option<Failure>,
}

/// Dropping it ends the thread.
pub(super) struct Follower {
    orders: Sender<(Order, Busy)>,
    news: Receiver<Versions>,
    workers: Workers,
    cancel: Cancel,
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

impl Follower {
    pub fn start(shared: &Shared) -> Self {
        let (orders, incoming) = unbounded();
        let (outgoing, news) = bounded(1);
        let cancel = Cancel::default();
        let reader = Reader::new(shared.sessions.clone(), cancel.clone());
        let workers = shared.workers.clone();
        shared.workers.spawn_service("follow picture", move || {
            follow(reader, &incoming, |versions| {
                outgoing.send(versions).ok();
                workers.wake();
            });
            Ok(())
        });
        Self { orders, news, workers: shared.workers.clone(), cancel }
    }

    pub fn order(&self, order: Order) {
        self.orders.send((order, self.workers.busy())).ok();
    }

    pub fn take_news(&self) -> Option<Versions> {
        self.news.try_iter().last()
    }
}

fn follow(mut reader: Reader, orders: &Receiver<(Order, Busy)>, tell: impl Fn(Versions)) {
    let Ok((mut order, first_busy)) = orders.recv() else { return };
    let mut busy = Some(first_busy);
    let mut file = File::default();
    loop {
        file.look(&mut reader, &order);
        if std::mem::take(&mut file.has_news) {
            tell(file.versions.clone());
        }
        let is_settling = file.doubt.is_some() && !order.is_running;
        if !is_settling {
            drop(busy.take());
        }
        if !order.is_running && !is_settling {
            order.run = None;
        }
        let looks_again = order.keeps_looking || is_settling;
        if !looks_again {
            reader.hang_up();
        }
        let has_failed = file.versions.failure.is_some() && !is_settling;
        let pause = if has_failed { PAUSE_AFTER_FAILURE } else { PAUSE };
        let (mut next, next_busy) = select! {
            recv(orders) -> next => match next {
                Ok(next) => next,
                Err(_) => return,
            },
            recv(if looks_again { after(pause) } else { never() }) -> _ => continue,
        };
        busy = Some(next_busy);
        // Only the last order matters, but a change still belongs to the run that has just ended.
        for (later, _) in orders.try_iter() {
            next = Order { run: later.run.or(next.run), ..later };
        }
        if next.source != order.source {
            reader.hang_up();
            file.stamp = None;
        }
        if next.reading != order.reading {
            file.read_anew(&next);
        }
        order = next;
    }
}

/// A file that could not be decoded, and may be half written.
struct Doubt {
    bytes: Arc<Vec<u8>>,
    run: Option<u64>,
    /// For how long the file has not changed.
    quiet: Duration,
}

#[derive(Default)]
struct File {
    versions: Versions,
    stamp: Option<String>,
    doubt: Option<Doubt>,
    has_news: bool,
}

fn decode(bytes: &Arc<Vec<u8>>, order: &Order) -> Result<Arc<Picture>> {
    catch_panic(|| Picture::decode(&order.source.path(), bytes, order.reading)).map(Arc::new)
}

impl File {
    fn look(&mut self, reader: &mut Reader, order: &Order) {
        match reader.look(&order.source, self.stamp.as_deref()) {
            Ok(Look::Changed { bytes, stamp, age }) => {
                self.stamp = Some(stamp);
                self.take(Doubt { bytes: Arc::new(bytes), run: order.run, quiet: age }, order);
            }
            Ok(Look::Unchanged) => self.settle(order),
            // A program may remove its file before it writes the next.
            Ok(Look::Missing) if order.is_running => {}
            Ok(Look::Missing) => {
                let message = format!("There is no file {} {}.", order.source.path(), order.source.place());
                self.fail_to_read(Failure::new(Code::UnreadableFile, message, "Run the program that writes it."));
            }
            Ok(Look::TooLarge(size)) => self.fail_to_read(picture::file_too_large(size)),
            Err(failure) => self.fail_to_read(failure),
        }
    }

    /// Gives up waiting for the rest of a file that has been left alone for long enough.
    fn settle(&mut self, order: &Order) {
        let Some(doubt) = &mut self.doubt else { return };
        doubt.quiet += PAUSE;
        if doubt.quiet >= SETTLING
            && !order.is_running
            && let Some(doubt) = self.doubt.take()
        {
            self.take(doubt, order);
        }
    }

    fn take(&mut self, file: Doubt, order: &Order) {
        let may_grow = order.is_running || file.quiet < SETTLING;
        self.doubt = None;
        match decode(&file.bytes, order) {
            Ok(picture) if may_grow && self.is_raw_and_shorter(&picture, &file.bytes) => self.doubt = Some(file),
            Ok(picture) => {
                self.adopt(Version { picture, run: file.run, place: order.source.place(), bytes: file.bytes })
            }
            Err(failure) if may_grow && failure.code == Code::DamagedPicture => self.doubt = Some(file),
            Err(failure) => self.fail(failure),
        }
    }

    /// Raw bytes do not say how many there will be, so the last version has to.
    fn is_raw_and_shorter(&self, picture: &Picture, bytes: &[u8]) -> bool {
        let is_shorter = self.versions.current.as_ref().is_some_and(|current| bytes.len() < current.bytes.len());
        is_shorter && matches!(picture.format, Format::Raw(_))
    }

    fn adopt(&mut self, version: Version) {
        self.has_news = true;
        self.versions.failure = None;
        let Some(last) = self.versions.current.take() else {
            self.versions.current = Some(version);
            return;
        };
        // The same bytes again, as after a lost link, are no new version unless a run wrote them.
        if version.run.is_none() && version.bytes == last.bytes {
            self.versions.current = Some(last);
            return;
        }
        if version.run.is_none() || version.run != last.run {
            self.versions.previous = Some(last);
        }
        self.versions.current = Some(version);
    }

    fn read_anew(&mut self, order: &Order) {
        self.has_news = true;
        let Versions { current, previous, failure } = &mut self.versions;
        *failure = None;
        for version in [current, previous].into_iter().flatten() {
            match decode(&version.bytes, order) {
                Ok(picture) => version.picture = picture,
                Err(refusal) => *failure = Some(refusal),
            }
        }
    }

    fn fail_to_read(&mut self, failure: Failure) {
        self.stamp = None;
        self.doubt = None;
        self.fail(failure);
    }

    fn fail(&mut self, failure: Failure) {
        self.has_news |= self.versions.failure.as_ref() != Some(&failure);
        self.versions.failure = Some(failure);
    }
}
