"""What 3D Slicer's plugin does: its requests, and its reading and writing through ITK."""

import email
import json
import urllib.error
import urllib.parse
import urllib.request

import numpy as np
import SimpleITK as sitk

BOUNDARY = "a-boundary-that-no-file-holds"


class Refused(Exception):
    pass


def pixels(image):
    return sitk.GetArrayFromImage(image)[0]


def geometry(image):
    return np.concatenate([image.GetSize(), image.GetSpacing(), image.GetOrigin(), image.GetDirection()])


def write_label(path, mask, reference):
    """Slicer exports a label map of shape (columns, rows, 1), on the photograph's grid."""
    label = sitk.GetImageFromArray(mask.astype(np.int16)[None])
    label.CopyInformation(reference)
    sitk.WriteImage(label, path)
    return path


class Slicer:
    def __init__(self, address, scratch):
        self.address, self.scratch = address, scratch
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def send(self, method, route, body=None, headers=None, **query):
        url = f"{self.address}{route}?{urllib.parse.urlencode(query)}"
        try:
            with self.opener.open(
                urllib.request.Request(url, body, headers or {}, method=method), timeout=300
            ) as reply:
                return reply.headers, reply.read()
        except urllib.error.HTTPError as error:
            raise Refused(f"{error.code} {error.read().decode()}") from None

    def ask(self, method, route, settings=None, **query):
        body = None if settings is None else json.dumps(settings | {"client_id": "user-xyz"}).encode()
        return json.loads(self.send(method, route, body, {"Content-Type": "application/json"}, **query)[1])

    def submit(self, method, route, params, files, **query):
        fields = {'name="params"': json.dumps(params).encode()}
        fields |= {f'name="{name}"; filename="{path}"': path.read_bytes() for name, path in files.items()}
        parts = (
            f"--{BOUNDARY}\r\nContent-Disposition: form-data; {key}\r\n\r\n".encode() + fields[key] for key in fields
        )
        body = b"\r\n".join([*parts, f"--{BOUNDARY}--\r\n".encode()])
        return self.send(method, route, body, {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}, **query)

    def read(self, name, data):
        (self.scratch / name).write_bytes(data)
        return sitk.ReadImage(self.scratch / name)

    def download(self, image):
        name = self.ask("GET", "/datastore/image/info", image=image)["name"]
        return self.read(name, self.send("GET", "/datastore/image", image=image)[1])

    def infer(self, model, image, files=None, **params):
        params |= {"result_extension": ".nrrd", "result_dtype": "uint8"}
        headers, body = self.submit("POST", f"/infer/{model}", params, files or {}, image=image)
        facts, mask = email.message_from_bytes(
            f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + body
        ).get_payload()
        return self.read(mask.get_filename(), mask.get_payload(decode=True)), json.loads(facts.get_payload())

    def save(self, image, mask, suffix=".nii.gz", segments=("vessel",)):
        label = write_label(self.scratch / f"label{suffix}", mask, self.download(image))
        info = [{"name": name, "idx": number} for number, name in enumerate(segments, 1)]
        self.submit("PUT", "/datastore/label", {"label_info": info}, {"label": label}, image=image)
