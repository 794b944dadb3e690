"""The zeros that are kept ahead of the write-ahead log's end."""

from support import at, copy_home, note, opened, query, reopened


def log_size(home):
    return (home / "memory.sqlite-wal").stat().st_size


def test_few_commits_grow_the_log_and_it_stays_bounded(engine, home):
    sizes = set()
    for number in range(400):
        note(engine, number)
        sizes.add(log_size(home))
    assert len(sizes) < 20
    assert max(sizes) < 5 * 2**20


def test_an_engine_that_commits_once_makes_no_room(engine, home):
    with reopened(engine, home) as again:
        note(again, 0)
        assert 0 < log_size(home) < 100_000


def test_the_files_as_a_crash_would_leave_them_hold_every_commit(engine, home, tmp_path):
    with opened(home) as other:
        for number in range(240):
            note((engine, other)[number % 2], number)
            if number % 100 == 39:
                assert query(home, "PRAGMA wal_checkpoint(TRUNCATE)") == [(0, 0, 0)]
            if number % 20 == 0:
                copy = tmp_path / f"copy-{number}"
                copy_home(home, copy)
                with opened(copy) as found:
                    assert len(found.traces(now=at(number))) == number + 1
                    assert found.audit.verify().ok
