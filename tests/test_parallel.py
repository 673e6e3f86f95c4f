"""The workers of one machine."""

import os
import shutil
import signal

import polars as pl
import psutil
import pytest
from workspaces import wait_for

from shelfwise import Extractor, ShelfwiseError, parallel
from shelfwise.errors import TransientError
from shelfwise.io import table
from shelfwise.io.atomic import read_json, write_json
from shelfwise.io.writers import Output
from shelfwise.model.files import Enrichment
from shelfwise.model.inbox import Inbox


@pytest.fixture(autouse=True)
def two_workers(monkeypatch):
    monkeypatch.setenv(parallel.WORKERS_VARIABLE, "2")


def test_the_count_follows_the_variable_then_the_param_then_the_quota(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "params.yaml").write_text("cluster:\n  workers: 5\n")
    parallel.follow_workers_param()
    assert parallel.local_cores() == 2
    del os.environ[parallel.WORKERS_VARIABLE]
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda _: 1)
    monkeypatch.setattr(parallel, "_usable_cores", parallel._usable_cores.__wrapped__)
    assert parallel.local_cores() == 1
    parallel.follow_workers_param()
    assert parallel.local_cores() == 5


def test_processes_keep_the_order_and_pass_on_an_error_or_a_death():
    def work(shard, offset):
        if shard == "bad":
            raise ShelfwiseError("line 7")
        return os._exit(1) if shard == "fatal" else (shard + offset, os.getpid())

    with parallel.workers(in_python=True) as pool:
        sums, processes = zip(*pool.map(work, range(5), 10), strict=True)
        assert (sums, os.getpid() in processes) == ((10, 11, 12, 13, 14), False)
        with pytest.raises(ShelfwiseError, match="line 7"):
            list(pool.map(work, [1, "bad", 2], 10))
        with pytest.raises(TransientError, match="lack of memory"):
            list(pool.map(work, [1, "fatal", 2], 10))


def test_processes_give_the_answers_that_one_thread_does(extract, extractor, tmp_path, monkeypatch):
    monkeypatch.setattr("shelfwise.io.parquet.BLOCK_ROWS", 2)
    rows = pl.DataFrame({"title": ["Norix Leaf Rake", None, "Maretta Mug 350 ml", "Garden Hose 50 ft, Green"] * 2})
    rows.write_parquet(tmp_path / "rows")
    written = pl.read_parquet(extract((tmp_path / "rows").read_bytes(), "out.parquet"))
    assert written.equals(extractor.extract(rows).select(written.columns))


@pytest.fixture
def starting(trained, tmp_path, processes):
    """A command whose workers have just been started."""
    Output(str(tmp_path / "in.parquet")).write([pl.DataFrame({"title": ["Norix Rake"] * 9 * table.BLOCK_ROWS})])
    trained.env[parallel.WORKERS_VARIABLE] = "2"
    processes.append(run := trained.start("shelfwise", "extract", tmp_path / "in.parquet", "-o", tmp_path / "out.csv"))
    del trained.env[parallel.WORKERS_VARIABLE]
    return run, wait_for(lambda: len(found := psutil.Process(run.pid).children()) > 2 and found)


def test_a_worker_leaves_a_ctrl_c_to_the_command_even_as_it_starts(starting):
    run, children = starting
    for child in children:
        child.send_signal(signal.SIGINT)
    assert "Traceback" not in run.communicate(timeout=120)[0]
    assert run.returncode == 0


def test_the_workers_end_with_a_command_that_is_killed(starting):
    run, children = starting
    run.send_signal(signal.SIGKILL)
    wait_for(lambda: all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in children), 30)


def test_a_model_that_is_replaced_before_the_workers_open_it_is_refused(model, tmp_path, monkeypatch):
    monkeypatch.setattr("shelfwise.io.parquet.BLOCK_ROWS", 1)
    pl.DataFrame({"title": ["Norix Leaf Rake"] * 3}).write_parquet(tmp_path / "in.parquet")
    extractor = Extractor.load(shutil.copytree(model, tmp_path / "model"))
    manifest = read_json(tmp_path / "model/model.json")
    manifest["params"]["summary"]["max_characters"] = 10
    write_json(tmp_path / "model/model.json", manifest)
    with pytest.raises(TransientError, match="was replaced"):
        Enrichment(extractor).run(str(tmp_path / "in.parquet"), Output(str(tmp_path / "out.csv")))
    assert not (tmp_path / "out.csv").exists()


def test_a_file_whose_worker_died_is_still_pending(extractor, tmp_path, monkeypatch):
    def die(*_):
        raise TransientError("A worker ended early")

    monkeypatch.setattr(Enrichment, "run", die)
    (tmp_path / "a.csv").write_text("title\nNorix Rake\n")
    inbox = Inbox(tmp_path, tmp_path / "done")
    assert inbox.enrich(tmp_path / "a.csv", extractor)[0]["error"] == "A worker ended early"
    assert inbox.pending_files(extractor) == [tmp_path / "a.csv"]
