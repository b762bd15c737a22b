"""Running the server on loopback, and keeping the folder's tables up to date behind it."""

import gc
import logging
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from threadpoolctl import threadpool_limits
from werkzeug.serving import make_server

from retina_monai.errors import InputError
from retina_monai.review.app import create_app
from retina_monai.review.desk import Desk
from retina_monai.store import Store
from retina_monai.store.names import TABLE_FILE
from retina_monai.store.runs import has_records
from retina_monai.workflows.refreshing import refresh

LOOPBACK = "127.0.0.1"
LEAST_DELAY_SECONDS = 1
REST = 4  # times as long as the tables took to write, so that a large folder's are not written all the time

logger = logging.getLogger(__name__)


def serve(folder: Path, port: str) -> str:
    """Serve the review page of a result folder, until the process is interrupted or told to end."""
    if not has_records(folder):
        raise InputError(f"{folder} is not a result folder of `segment`")
    with _listen(port) as listener, Store.open(folder) as store:
        if not store.order:
            raise InputError(f"{folder} has no rows to review")
        refresh(store, store.listed())
        desk, number = Desk(store), listener.getsockname()[1]
        gc.freeze()  # looking through a large folder's records for garbage would hold a click up for a second
        logging.getLogger("werkzeug").setLevel(logging.WARNING)
        server = make_server(LOOPBACK, number, create_app(desk), threaded=True, fd=listener.fileno())
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with threadpool_limits(1, "blas"), _catching_up(desk), suppress(KeyboardInterrupt):
            print(f"Open http://{LOOPBACK}:{number}/ in a browser. Each change is saved; Ctrl-C ends.", flush=True)
            server.serve_forever()
        return f"The table is {folder / TABLE_FILE}"


def _listen(port: str) -> socket.socket:
    if not port.isdecimal() or int(port) > 65535:
        raise InputError(f"the port must be a number from 0 to 65535, not {port!r}")
    try:
        return socket.create_server((LOOPBACK, int(port)))
    except OSError:
        raise InputError(f"port {port} is taken or not allowed; choose another with --port") from None


@contextmanager
def _catching_up(desk: Desk) -> Iterator[None]:
    """The store knows what it still owes, so nothing is lost if this is cut short."""
    ending = threading.Event()

    def keep_up() -> None:
        delay: float = 0
        while desk.changed.wait() and not ending.wait(LEAST_DELAY_SECONDS + delay):
            desk.changed.clear()
            start = time.thread_time()
            try:
                desk.catch_up()
                desk.trouble = ""
            except (InputError, OSError) as error:  # such as a spreadsheet that holds the table open
                desk.trouble = str(error)
                desk.changed.set()
            delay = REST * (time.thread_time() - start)

    desk.changed.set()
    (thread := threading.Thread(target=keep_up, daemon=True)).start()
    try:
        yield
    finally:
        logger.info("Writing the table.")
        ending.set()
        desk.changed.set()
        thread.join()
    desk.catch_up()
