"""A TCP proxy that cuts its links at random points, in the middle of a message or not."""

import contextlib
import random
import selectors
import socket
import threading


class CuttingProxy:
    """Forwards `address` to `target`, and drops each link after about `mean_bytes` both ways."""

    def __init__(self, target, mean_bytes, seed=0):
        host, port = target.rsplit(":", 1)
        self._target = host, int(port)
        self._mean_bytes = mean_bytes
        self._random = random.Random(seed)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._listener, selectors.EVENT_READ)
        self._thread = threading.Thread(target=self._run)
        self._stopping = False
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.cuts = 0

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping = True
        self._thread.join()
        for key in list(self._selector.get_map().values()):
            key.fileobj.close()
        self._selector.close()

    def _run(self):
        while not self._stopping:
            for key, _ in self._selector.select(0.05):
                if key.fileobj is self._listener:
                    self._accept()
                elif key.fileobj.fileno() >= 0:
                    self._forward(key.fileobj, *key.data)

    def _accept(self):
        near, _ = self._listener.accept()
        try:
            far = socket.create_connection(self._target)
        except ConnectionRefusedError:
            near.close()
            return
        # The handshake is spared: gRPC waits 100 ms after one fails, which only slows the test.
        budget = [300 + int(self._random.expovariate(1 / self._mean_bytes))]
        for source, sink in ((near, far), (far, near)):
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._selector.register(source, selectors.EVENT_READ, (sink, budget))

    def _forward(self, source, sink, budget):
        with contextlib.suppress(ConnectionError):
            data = source.recv(min(budget[0], 1 << 16))
            sink.sendall(data)
            budget[0] -= len(data)
            if data and budget[0]:
                return
        self.cuts += not budget[0]
        for end in (source, sink):
            self._selector.unregister(end)
            end.close()
