"""The page's web server. It listens on loopback, and answers only its own page."""

from __future__ import annotations

import logging
import socket
from typing import Any

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from piculet_ros.errors import InputError, PiculetError
from piculet_ros.feedback.store import check_feedback
from piculet_ros.nodes.live import Live

HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def open_server(live: Live, port: int) -> BaseWSGIServer:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with socket.create_server((HOST, port)) as bound:
        return make_server(
            HOST, bound.getsockname()[1], _app(live), threaded=True, fd=bound.fileno()
        )


def _app(live: Live) -> Flask:
    app = Flask(__name__, static_url_path="")
    # Another name that resolves to loopback is how a web site would get in.
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=2**16)

    @app.before_request
    def refuse_other_origins() -> None:
        if request.origin not in (None, f"http://{request.host}"):
            abort(403)

    @app.after_request
    def confine(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(PiculetError)
    def explain(error: PiculetError) -> Any:
        return {"error": str(error)}, 400 if isinstance(error, InputError) else 503

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Any:
        return {"error": error.description}, error.code

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    app.get("/state")(live.state)

    @app.get("/picture/<int:stamp_ns>/<path:camera>")
    def picture(stamp_ns: int, camera: str) -> Response:
        return Response(live.picture(camera, stamp_ns) or abort(404), mimetype="image/jpeg")

    @app.post("/ask")
    def ask() -> Any:
        return {"id": live.ask(_field("question", str)).id}

    @app.post("/feedback")
    def feedback() -> Any:
        check_feedback(rating := _field("rating", int), correction := _field("correction", str))
        live.rate(_field("id", str), rating, correction)
        return {}

    return app


def _field(name: str, kind: type) -> Any:
    body = request.get_json()
    if not isinstance(body, dict) or type(body.get(name)) is not kind:
        raise InputError(f"the request needs `{name}`, a {kind.__name__}")
    return body[name]
