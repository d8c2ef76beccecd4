"""Output never destroys input, and never leaves a partial file."""

import os
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path
from shutil import copytree

import pytest
from support.workflows import ROOT

from complexcell.command import main
from complexcell.files import save_text

FIXTURE = Path(__file__).with_name("format3") / "bits"
COMMAND = [sys.executable, "-uP", ROOT / "src/complexcell/command.py"]
SAMPLE = [*COMMAND, "sample", "--model", FIXTURE / "model.npz"]


@pytest.mark.parametrize(("name", "flag"), [("new.csv", "--data"), ("model.npz", "--model")])
@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to, None])
def test_output_refuses_an_input(tmp_path, monkeypatch, capfd, name, flag, link):
    monkeypatch.chdir(copytree(FIXTURE, tmp_path / "copy"))
    if link:
        link(Path("link"), name)
    output = "link" if link else f"../copy/{name}"
    with pytest.raises(SystemExit, match="1"):
        main(["impute", "--model", "model.npz", "--data", "new.csv", "--output", output])
    assert f"would overwrite {flag}" in capfd.readouterr().err
    assert Path(name).read_bytes() == (FIXTURE / name).read_bytes()


def test_replacing_a_file_keeps_its_permissions_and_its_links(tmp_path):
    (tmp_path / "private").touch(0o600)
    (tmp_path / "link").symlink_to("private")
    save_text(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "private").read_text() == "new\n"
    assert stat.S_IMODE((tmp_path / "private").stat().st_mode) == 0o600


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    descriptor = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    save_text(tmp_path / "pipe", "text")
    with os.fdopen(descriptor) as pipe:
        assert pipe.read() == "text\n" and (tmp_path / "pipe").is_fifo()


@pytest.mark.slow
def test_a_short_write_to_standard_output_is_an_error(tmp_path):
    subprocess.run(SAMPLE, check=True, capture_output=True)  # so that no kernel is cached later
    command = ["sh", "-c", 'ulimit -f 4; "$@" >out.csv', "sh", *SAMPLE]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1 and result.stderr.startswith("Error: ")
    assert result.stderr.count("\n") == 1


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_traceback_and_no_file(tmp_path, number):
    command = [*SAMPLE, "-n", "1000000000", "--output", tmp_path / "out.csv"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    while not any(tmp_path.iterdir()):
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(number)
    assert process.communicate()[1] == "" and process.returncode == 128 + number
    assert not any(tmp_path.iterdir())
