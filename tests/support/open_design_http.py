"""The HTTP side of the stand-in for Open Design: routing, the token, error pages and streams."""

import json
import re
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlsplit

ROUTES = []


def route(line):
    def declare(handler):
        ROUTES.append((re.compile(line.replace("**", "(.+)").replace("*", "([^/]+)")), handler))
        return handler

    return declare


def page(message):
    return f"<!DOCTYPE html>\n<html><head><title>Error</title></head><body><pre>{message}<br> at x.js</pre>"


def encode_frame(number, event, data):
    id_line = f"id: {number}\n" if number else ""
    return f"{id_line}event: {event}\ndata: {json.dumps(data)}\n\n".encode()


class Refusal(Exception):
    def __init__(self, status, error):
        self.status, self.body = status, error if str(error).startswith("<") else {"error": error}


class Handler(BaseHTTPRequestHandler):
    daemon = None
    etag = None

    def log_message(self, *_):
        pass

    def respond(self):
        url = urlsplit(self.path)
        line, self.query = f"{self.command} {url.path}", dict(parse_qsl(url.query))
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if self.headers["Content-Type"] == "application/json":
            self.body = json.loads(self.body)
        try:
            reply = self.daemon.overrides.get(line) or self.dispatch(line)
        except Refusal as refusal:
            reply = refusal.status, refusal.body
        status, body = reply if isinstance(reply, tuple) else (200, reply)
        self.daemon.requests.append((line, self.headers, status))
        if line in self.daemon.lost_replies:
            self.daemon.lost_replies.remove(line)
            return
        try:
            self.send(status, body)
        except ConnectionError:
            return

    do_GET = do_POST = do_PATCH = do_DELETE = respond

    def dispatch(self, line):
        token = self.daemon.token
        if token and line != "GET /api/health" and self.headers["Authorization"] != f"Bearer {token}":
            raise Refusal(401, {"code": "API_TOKEN_REQUIRED", "message": "A token is required"})
        for pattern, handler in ROUTES:
            if match := pattern.fullmatch(line):
                return handler(self.daemon, self, *map(unquote, match.groups()))
        raise Refusal(404, page(f"Cannot {line}"))

    def send(self, status, body):
        is_stream = not isinstance(body, dict | str | bytes)
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        if self.etag:
            self.send_header("ETag", self.etag)
        self.end_headers()
        if not is_stream:
            text = json.dumps(body) if isinstance(body, dict) else body
            self.wfile.write(text.encode() if isinstance(text, str) else text)
            return
        for frame in body:
            self.wfile.write(frame if isinstance(frame, bytes) else encode_frame(*frame))
