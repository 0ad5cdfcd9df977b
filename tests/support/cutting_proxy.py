"""A TCP proxy that cuts event streams at seeded points: in the headers, inside a frame, or between two."""

import random
import socket
import struct
import threading
from contextlib import suppress


class CuttingProxy:
    def __init__(self, port, cuts, seed=0, longest=1500):
        chance = random.Random(seed)
        self.remaining = [(chance.randrange(longest), chance.random() < 0.5) for _ in range(cuts)]
        self._port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client):
        is_stream = threading.Event()
        with client, suppress(OSError), socket.create_connection(("127.0.0.1", self._port)) as server:
            threading.Thread(target=self._forward, args=(client, server, is_stream), daemon=True).start()
            passed = 0
            while data := server.recv(65536):
                if is_stream.is_set() and self.remaining:
                    allowed, is_reset = self.remaining[0]
                    if passed + len(data) > allowed:
                        client.sendall(data[: allowed - passed])
                        del self.remaining[0]
                        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", is_reset, 0))
                        break
                    passed += len(data)
                client.sendall(data)
            client.shutdown(socket.SHUT_RD)  # wakes `_forward`, so that the socket can really close

    def _forward(self, client, server, is_stream):
        with suppress(OSError):
            while data := client.recv(65536):
                if b"text/event-stream" in data:
                    is_stream.set()
                server.sendall(data)
            server.shutdown(socket.SHUT_RDWR)
