"""Archives built by hand, and a loopback server that stands where GitHub would."""

import gzip
import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.waiting import PATIENCE


def plugin_files(name, version="1.0.0", under="", **od):
    manifest = {"specVersion": "1.0.0", "name": name, "version": version, "od": {"kind": "scenario"} | od}
    return {
        f"{under}open-design.json": json.dumps(manifest),
        f"{under}SKILL.md": f"---\nname: {name}\ndescription: A test plugin.\n---\nVersion {version}.\n",
    }


def special(kind, target="", **fields):
    """An entry that is not a plain file, for `tar_gz`."""
    return {"type": kind, "linkname": target} | fields


def tar(entries):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in entries.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, dict):
                for field, value in content.items():
                    setattr(member, field, value)
                archive.addfile(member)
            else:
                data = content.encode() if isinstance(content, str) else content
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def tar_gz(entries):
    return gzip.compress(tar(entries), compresslevel=1)


class ArchiveServer:
    """`files` maps a path to bytes, or to the address that it redirects to."""

    def __init__(self):
        self.files = {}
        self.requests = []
        self.cut = False  # stop halfway through the body
        self.open = threading.Event()  # clear it to hold every reply
        self.open.set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def repository(self, entries, name="acme/kit", ref="HEAD"):
        top = f"{name.partition('/')[2]}-{ref.replace('/', '-')}"
        self.files[f"/{name}/tar.gz/{ref}"] = tar_gz({f"{top}/{path}": c for path, c in entries.items()})

    def marketplace(self, *entries, name="shop"):
        self.files[f"/{name}.json"] = json.dumps({"name": name, "version": "1", "plugins": entries}).encode()
        return f"{self.url}/{name}.json"

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.open.set()
        self._server.shutdown()
        self._server.server_close()

    def _handler(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                server.requests.append(self.path)
                server.open.wait(PATIENCE)
                body = server.files.get(self.path.partition("?")[0])
                if body is None:
                    self.send_error(404)
                elif isinstance(body, str):
                    self.send_response(302)
                    self.send_header("Location", body)
                    self.end_headers()
                else:
                    self.send_response(200)
                    self.send_header("Content-Length", str(len(body)))
                    self.end_headers()
                    self.wfile.write(body[: len(body) // 2] if server.cut else body)

            def log_message(self, *arguments):
                pass

        return Handler
