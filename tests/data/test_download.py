import shutil
import ssl

import pytest
import requests
from support.mirror import serve

from complexcell.data.images import download, mnist


@pytest.fixture
def mirror(test_data, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve(test_data / "mnist") as url:
        yield url


def test_mirrors_are_tried_in_order(mirror, tmp_path, bundle):
    mirrors = [f"{mirror}/html", f"{mirror}/good/", f"{mirror}/also_good"]
    assert download.obtain_mnist(tmp_path, mirrors, 600, 1).endswith("/good/")
    assert len(mnist.draw_mnist(tmp_path, bundle, 600, 1).x_train) == 6000
    assert "already" in download.obtain_mnist(tmp_path, [], 600, 1)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("forbidden", "HTTP 403"),
        ("partial", "HTTP 403"),
        ("html", "HTML page"),
        ("short", "truncated"),
        ("dropped", "truncated"),
        ("altered", "SHA-256 differs"),
        ("silent", "timed out after 0.2 s"),
    ],
)
def test_a_failure_falls_back_or_says_what_to_do(
    mirror, tmp_path, monkeypatch, refused, fault, cause
):
    if fault == "silent":
        monkeypatch.setattr(download, "ANSWER_SECONDS", 0.2)
    outcome = download.obtain_mnist(tmp_path, [f"{mirror}/{fault}"], 500, 0)
    assert cause in outcome and "bundled draw" in outcome and "\n" not in outcome
    with refused(f"{cause}.*Put train-images-idx3-ubyte.gz, .* in {tmp_path}"):
        download.obtain_mnist(tmp_path, [f"{mirror}/{fault}"], 501, 0)
    assert not list(tmp_path.iterdir())


def test_a_damaged_file_is_fetched_again(mirror, test_data, tmp_path, bundle):
    for name in mnist.NAMES.values():
        shutil.copyfile(test_data / f"mnist/{name}.gz", tmp_path / f"{name}.gz")
    (tmp_path / "train-images-idx3-ubyte.gz").write_bytes(b"<html>")
    assert len(download.fetch_mnist(tmp_path, [], bundle, 5, 0).data.x_train) == 50
    assert len(download.fetch_mnist(tmp_path, [f"{mirror}/good"], bundle, 5, 1).data.x_test) == 50


def test_a_failed_connection_says_why(mirror, tmp_path, monkeypatch):
    assert "SSL" in download.obtain_mnist(tmp_path, [mirror.replace("http", "https")], 5, 0)

    def distrust(*_, **__):
        raise requests.exceptions.SSLError from ssl.SSLError("certificate has expired")

    monkeypatch.setattr(requests, "get", distrust)
    assert "certificate has expired" in download.obtain_mnist(tmp_path, [mirror], 5, 0)
