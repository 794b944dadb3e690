//! Threads for jobs that last microseconds. A job never waits for a thread that has not joined it, so a core that is
//! busy with other work costs only its share. Between jobs the threads spin briefly, and then sleep.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Arc, Mutex, TryLockError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};
use std::{hint, ptr};

use super::memory::Disjoint;

/// Longer than the gaps within a forward pass, and far shorter than a time slice.
const PATIENCE: Duration = Duration::from_micros(150);

pub struct Pool {
    board: Arc<Board>,
    workers: Vec<Thread>,
    /// The next task of each thread's share. Whoever posts a job holds the lock.
    cursors: Mutex<Vec<Cursor>>,
}

#[derive(Default)]
#[repr(align(128))]
struct Cursor(AtomicUsize);

#[derive(Default)]
struct Board {
    job: AtomicPtr<Job<'static>>,
    posted: AtomicUsize,
    /// How many workers may be looking at `job`.
    inside: AtomicUsize,
    panicked: AtomicBool,
    closed: AtomicBool,
}

struct Job<'a> {
    task: &'a (dyn Fn(usize) + Sync),
    count: usize,
    cursors: &'a [Cursor],
}

impl Pool {
    /// The caller of a job counts as one of the `threads`. If the system refuses some, the rest do their work.
    pub fn new(threads: usize) -> Self {
        let board = Arc::new(Board::default());
        let spawn = |seat| {
            let board = Arc::clone(&board);
            let worker = thread::Builder::new().name("aura-infer".into()).spawn(move || board.serve(seat));
            Some(worker.ok()?.thread().clone())
        };
        let workers: Vec<_> = (1..threads).map_while(spawn).collect();
        let cursors = Mutex::new((0..=workers.len()).map(|_| Cursor::default()).collect());
        Self { board, workers, cursors }
    }

    pub fn threads(&self) -> usize {
        self.workers.len() + 1
    }

    /// Runs `task` once for each index below `count`.
    pub fn run(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        let alone = || (0..count).for_each(task);
        if count < 2 || self.workers.is_empty() {
            return alone();
        }
        let cursors = match self.cursors.try_lock() {
            Ok(cursors) => cursors,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => return alone(),
        };
        let job = Job { task, count, cursors: &cursors };
        for (seat, cursor) in cursors.iter().enumerate() {
            cursor.0.store(job.share(seat).start, Relaxed);
        }
        let board = &self.board;
        board.job.store(ptr::from_ref(&job).cast_mut().cast(), SeqCst);
        board.posted.fetch_add(1, SeqCst);
        self.workers.iter().for_each(Thread::unpark);
        board.work_on(&job, 0);
        board.job.store(ptr::null_mut(), SeqCst);
        // Sleeping frees this core for a worker that lost its own in the middle of a task.
        wait_until(|| board.inside.load(SeqCst) == 0, hint::spin_loop, || thread::sleep(PATIENCE / 4));
        assert!(!board.panicked.swap(false, SeqCst), "a kernel panicked");
    }

    /// Runs `task` on each piece of `items`, with its index.
    pub fn for_chunks<T: Send>(&self, items: &mut [T], size: usize, task: impl Fn(usize, &mut [T]) + Sync) {
        let (len, items) = (items.len(), Disjoint::new(items));
        self.run(len.div_ceil(size), &|index| {
            // SAFETY: each index comes once, and their pieces do not overlap.
            task(index, unsafe { items.part(index * size..len.min((index + 1) * size)) });
        });
    }
}

impl Drop for Pool {
    /// Does not join the workers, since a forked child has none.
    fn drop(&mut self) {
        self.board.closed.store(true, SeqCst);
        self.board.posted.fetch_add(1, SeqCst);
        self.workers.iter().for_each(Thread::unpark);
    }
}

impl Board {
    fn serve(&self, seat: usize) {
        let mut seen = 0;
        while !self.closed.load(SeqCst) {
            // With nothing in hand, a worker lets any other thread have its core.
            wait_until(|| self.posted.load(SeqCst) != seen, thread::yield_now, thread::park);
            seen = self.posted.load(SeqCst);
            self.inside.fetch_add(1, SeqCst);
            // SAFETY: `run` clears the pointer, and then keeps the job alive until nobody is inside.
            if let Some(job) = unsafe { self.job.load(SeqCst).as_ref() } {
                self.work_on(job, seat);
            }
            self.inside.fetch_sub(1, SeqCst);
        }
    }

    /// A thread begins with its own share, so that it reads memory in one long run, and then helps with the others'.
    fn work_on(&self, job: &Job, seat: usize) {
        let work = || {
            for owner in (seat..job.cursors.len()).chain(0..seat) {
                let (cursor, end) = (&job.cursors[owner].0, job.share(owner).end);
                std::iter::repeat_with(|| cursor.fetch_add(1, Relaxed)).take_while(|&i| i < end).for_each(job.task);
            }
        };
        if catch_unwind(AssertUnwindSafe(work)).is_err() {
            self.panicked.store(true, SeqCst);
        }
    }
}

impl Job<'_> {
    fn share(&self, seat: usize) -> Range<usize> {
        self.count * seat / self.cursors.len()..self.count * (seat + 1) / self.cursors.len()
    }
}

fn wait_until(ready: impl Fn() -> bool, pause: impl Fn(), sleep: impl Fn()) {
    let mut since = None;
    loop {
        for _ in 0..64 {
            if ready() {
                return;
            }
            hint::spin_loop();
        }
        if since.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
            sleep();
        } else {
            pause();
        }
    }
}
