"""Starts MONAI Label's server with this app.

`monailabel start_server` would write folders into the package, listen on every interface, and let any web page
that the annotator visits read the photographs.
"""

import argparse
import json
import logging
import os
import signal
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from retina_monai.console import explain_errors
from retina_monai.core.numbers import positive_number
from retina_monai.errors import InputError
from retina_monai.startup import import_monai

LOOPBACK = "127.0.0.1"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/label.sh", description="Serve a folder of photographs to 3D Slicer.")
    parser.add_argument("folder", type=Path, help="photographs, in subfolders too; labels are saved in its labels/")
    parser.add_argument("--port", type=int, default=8000, help="8000 by default; 0 takes any that is free")
    parser.add_argument("--host", default=LOOPBACK, help="the address to listen on; the server has no login")
    parser.add_argument("--bundle", action="append", default=[], help="a trained bundle's folder; may be repeated")
    parser.add_argument("--device", help="such as cpu or cuda:1; by default CUDA when there is one")
    parser.add_argument("--fov_diameter_px", help="the whole field's diameter, for crops that don't show it")
    return parser.parse_args()


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"can't listen on {host}, port {port}; choose another --port or --host ({error})") from None


def configure(arguments: argparse.Namespace, port: int) -> None:
    """Through the environment, which MONAI Label reads as it is imported and hands to its training process."""
    diameter = arguments.fov_diameter_px and positive_number("fov_diameter_px", arguments.fov_diameter_px)
    conf = {"bundles": arguments.bundle, "options": {"device": arguments.device, "fov_diameter_px": diameter}}
    os.environ.setdefault("PYTHONPATH", "")
    os.environ["MONAI_LABEL_APP_DIR"] = str(Path(__file__).parent)
    os.environ["MONAI_LABEL_STUDIES"] = str(arguments.folder.resolve())
    os.environ["MONAI_LABEL_APP_CONF"] = json.dumps(conf)
    os.environ["MONAI_LABEL_SERVER_PORT"] = str(port)


@contextmanager
def passing_files(folder: Path) -> Iterator[None]:
    """MONAI Label would leave its sessions' photographs in the home folder, and refused uploads in the system's."""
    from retina_monai.label.folder import CACHE

    (cache := folder.resolve() / CACHE).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="server-", dir=cache) as passing:
        tempfile.tempdir = passing
        os.environ["MONAI_LABEL_SESSION_PATH"] = os.path.join(passing, "sessions")
        yield


def serve(listener: socket.socket) -> None:
    import_monai()
    import retina_monai.label.compat  # noqa: F401

    # isort: split
    import uvicorn
    from fastapi.responses import JSONResponse

    with redirect_stdout(None):  # it announces the origins that it allows, and they are withdrawn below
        from monailabel.app import app
    from monailabel.interfaces.exception import MONAILabelException
    from monailabel.interfaces.utils.app import app_instance
    from monailabel.utils.async_tasks.task import AsyncTask

    def refuse(request: object, error: Any) -> JSONResponse:
        return JSONResponse({"detail": getattr(error, "msg", str(error))}, 400)

    app.user_middleware.clear()  # it lets every web page in, and the setting to limit that breaks training
    for kind in (InputError, MONAILabelException):
        app.add_exception_handler(kind, refuse)
    logging.getLogger("timeloop").addFilter(lambda record: record.levelno > logging.INFO)
    training_output = logging.getLogger("task_train")
    training_output.addHandler(logging.StreamHandler())
    training_output.setLevel(logging.INFO)
    instance = app_instance()
    for model in instance.models.values():
        model.check()
    host, port = listener.getsockname()[:2]
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    print(f"Serving {len(instance.folder.ids())} photographs to 3D Slicer at {address}", flush=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
    for task in ("train", "batch_infer"):  # their processes would outlive the server
        AsyncTask.stop(task)


def main() -> None:
    explain_errors()
    arguments = parse_arguments()
    if not arguments.folder.is_dir():
        raise InputError(f"{arguments.folder} is not a folder")
    listener = listen(arguments.host, arguments.port)
    configure(arguments, listener.getsockname()[1])
    with passing_files(arguments.folder):
        serve(listener)


if __name__ == "__main__":
    main()
