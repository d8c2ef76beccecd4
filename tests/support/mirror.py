"""A mirror on the loopback interface. The first part of a path chooses how it misbehaves."""

import gzip
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serve(folder):
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            _, fault, name = self.path.split("/")
            content = (folder / name).read_bytes()
            if fault == "silent":
                closing.wait()
                return
            if fault == "forbidden" or (fault == "partial" and name.startswith("t10k")):
                self.send_error(403)
                return
            if fault == "html":
                content = b"<!doctype html><title>Sign in</title>"
            elif fault == "short":
                content = content[:1000]
            elif fault == "altered":
                content = gzip.decompress(content)[:-1] + b"\1"
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[:1000] if fault == "dropped" else content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            closing.set()
            server.shutdown()
