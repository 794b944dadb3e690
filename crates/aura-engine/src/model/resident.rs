//! A thread that owns a model, so that a caller can give up even on its loading.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::Duration;

use super::locked;

/// The work, and how long to keep the model after it.
type Job<M> = (Box<dyn FnOnce(&mut Option<M>) + Send>, Duration);

/// The thread starts with the first job, and does one at a time.
pub(super) struct Resident<M>(Mutex<Option<Sender<Job<M>>>>);

impl<M> Default for Resident<M> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<M: 'static> Resident<M> {
    /// `work` finds the model that an earlier job left, if it is still loaded. `Disconnected` means that it panicked.
    pub fn run<T: Send + 'static>(
        &self,
        patience: Option<Duration>,
        keep_for: Duration,
        work: impl FnOnce(&mut Option<M>) -> T + Send + 'static,
    ) -> Result<T, RecvTimeoutError> {
        let (answer, answered) = channel();
        let job: Job<M> = (Box::new(move |model| drop(answer.send(work(model)))), keep_for);
        // A job that cannot be sent is dropped, and with it the sender of its answer.
        self.send(job);
        answered.recv_timeout(patience.unwrap_or(Duration::MAX))
    }

    /// Ends the thread after its last job.
    pub fn dismiss(&self) {
        locked(&self.0).take();
    }

    fn send(&self, job: Job<M>) {
        let mut thread = locked(&self.0);
        let jobs = thread.get_or_insert_with(|| {
            let (jobs, queue) = channel();
            drop(thread::Builder::new().name("aura-model".into()).spawn(move || serve(&queue)));
            jobs
        });
        if jobs.send(job).is_err() {
            *thread = None;
        }
    }
}

/// It wakes once to unload the model, and otherwise only for a job.
fn serve<M>(queue: &Receiver<Job<M>>) {
    let (mut model, mut keep_for) = (None, Duration::MAX);
    loop {
        match queue.recv_timeout(if model.is_some() { keep_for } else { Duration::MAX }) {
            Ok((work, wanted_for)) => {
                keep_for = wanted_for;
                if catch_unwind(AssertUnwindSafe(|| work(&mut model))).is_err() {
                    model = None;
                }
            }
            Err(RecvTimeoutError::Timeout) => model = None,
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_kept_until_it_has_been_idle() {
        let (resident, (alive, dropped)) = (Resident::default(), channel::<()>());
        resident.run(None, Duration::MAX, move |model| *model = Some(alive)).unwrap();
        assert_eq!(resident.run(None, Duration::from_millis(1), |model| model.is_some()), Ok(true));
        assert_eq!(dropped.recv_timeout(Duration::from_secs(60)), Err(RecvTimeoutError::Disconnected));
    }

    #[test]
    fn a_stuck_or_panicking_job_costs_only_its_own_answer() {
        let (resident, (release, released)) = (Resident::<()>::default(), channel::<()>());
        let stuck = resident.run(Some(Duration::from_millis(1)), Duration::ZERO, move |_| released.recv());
        assert_eq!(stuck, Err(RecvTimeoutError::Timeout));
        drop(release);
        assert_eq!(resident.run(None, Duration::ZERO, |_| panic!()), Err::<(), _>(RecvTimeoutError::Disconnected));
        assert_eq!(resident.run(None, Duration::ZERO, |_| 7), Ok(7));
    }
}
