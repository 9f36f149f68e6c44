"""A model server on loopback, to be killed. It prints its port, and never finishes a story."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        chunk = {"choices": [{"delta": {"content": "A road. "}}]}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
        if b"long story" in request:
            self.rfile.read(1)
        else:
            self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Chat) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
