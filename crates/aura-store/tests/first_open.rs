//! A process sets SQLCipher up only once, so each try at racing that needs a process of its own.

use std::process::Command;
use std::sync::Barrier;

use aura_store::{Error, FILE_NAME, Store};

/// Without the guard, about one in a hundred loses the race.
const PROCESSES: usize = 300;
const THREADS: usize = 8;

#[test]
fn threads_may_open_the_first_stores_of_a_process_at_once() {
    for _ in 0..PROCESSES {
        let mut child = Command::new(std::env::current_exe().unwrap());
        let output = child.args(["--ignored", "--exact", "open_at_once"]).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(printed.contains("1 passed"), "{printed}");
    }
}

/// Being told that the key is wrong shows that the cipher took it, and is quicker than making a store.
#[test]
#[ignore = "the test above runs it"]
fn open_at_once() {
    let start = Barrier::new(THREADS);
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                let home = tempfile::tempdir().unwrap();
                std::fs::write(home.path().join(FILE_NAME), [1; 4096]).unwrap();
                start.wait();
                let error = Store::open(home.path(), &[7; 32], false).err();
                assert!(matches!(error, Some(Error::WrongKey)), "{error:?}");
            });
        }
    });
}
