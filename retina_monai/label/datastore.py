"""The served folder behind MONAI Label's interface. A label's id is its photograph's."""

import io
import time
import zipfile
from pathlib import Path
from typing import Any

from monailabel.interfaces.datastore import Datastore

from retina_monai.datasets.served import FINAL, IDS_FILE
from retina_monai.errors import InputError
from retina_monai.label.folder import ServedFolder

Info = dict[str, Any]


class FolderDatastore(Datastore):
    def __init__(self, folder: ServedFolder) -> None:
        self.folder = folder

    def name(self) -> str:
        return self.folder.root.name

    def description(self) -> str:
        return "Fundus photographs"

    def set_name(self, name: str) -> None:
        raise InputError("the datastore is named after its folder")

    set_description = set_name

    def refresh(self) -> None:
        self.folder.scan()

    def list_images(self) -> list[str]:
        return self.folder.ids()

    def get_labeled_images(self, label_tag: str | None = None, labels: object = None) -> list[str]:
        return [name for name in self.folder.ids() if self.folder.label(name, FINAL)]

    def get_unlabeled_images(self, label_tag: str | None = None, labels: object = None) -> list[str]:
        return self.folder.unlabelled()

    def status(self) -> Info:
        total, completed = len(self.list_images()), len(self.get_labeled_images())
        tags = {tag: len(labels.keys() & self.folder.photographs) for tag, labels in self.folder.labels.items()}
        return {"total": total, "completed": completed, "label_tags": tags}

    def json(self) -> Info:
        def entry(name: str) -> Info:
            labels = {tag: {"info": self.get_label_info(name, tag)} for tag in self.get_labels_by_image_id(name)}
            return {"image": {"ext": ".nrrd", "info": self.get_image_info(name)}, "labels": labels}

        objects = {name: entry(name) for name in self.list_images()}
        return {"name": self.name(), "description": self.description(), "objects": objects}

    def datalist(self) -> list[Info]:
        return [
            {"image": str(self.folder.photograph(name)), "label": self.get_label_uri(name, FINAL)}
            for name in self.get_labeled_images()
        ]

    def get_dataset_archive(self, limit_cases: int | None) -> str:
        """The labelled photographs, laid out as they are here, so that `train` takes the archive once unpacked."""
        self.folder.cache.mkdir(exist_ok=True)
        with zipfile.ZipFile(path := self.folder.cache / "dataset.zip", "w", strict_timestamps=False) as archive:
            for file in (Path(file) for case in self.datalist()[:limit_cases] for file in case.values()):
                archive.write(file, file.relative_to(self.folder.root))
            archive.write(self.folder.root / IDS_FILE, IDS_FILE)
        return str(path)

    def get_image_uri(self, image_id: str) -> str:
        return str(self.folder.view(image_id)) if image_id in self.folder.ids() else ""

    def get_image(self, image_id: str, params: object = None) -> io.BytesIO:
        return io.BytesIO(self.folder.view(image_id).read_bytes())

    def get_image_info(self, image_id: str) -> Info:
        """Slicer saves a download under `name`, and reads it by that suffix."""
        file = self.folder.photograph(image_id).relative_to(self.folder.root).as_posix()
        return self.folder.notes(image_id) | {"name": self.folder.view_name(image_id), "file": file}

    def update_image_info(self, image_id: str, info: Info) -> None:
        self.folder.write_notes(image_id, "", self.folder.notes(image_id) | info)

    def add_image(self, image_id: str, image_filename: str, image_info: Info) -> str:
        name = self.folder.add_photograph(image_id, Path(image_filename))
        self.update_image_info(name, image_info)
        return name

    def remove_image(self, image_id: str) -> None:
        raise InputError(f"the server deletes no photograph; move {self.folder.photograph(image_id)} away yourself")

    def get_labels_by_image_id(self, image_id: str) -> dict[str, str]:
        return {tag: image_id for tag, labels in self.folder.labels.items() if image_id in labels}

    def get_label_by_image_id(self, image_id: str, tag: str) -> str:
        return self.get_labels_by_image_id(image_id).get(tag, "")

    def get_label_uri(self, label_id: str, label_tag: str) -> str:
        return str(self.folder.label(label_id, label_tag) or "")

    def get_label(self, label_id: str, label_tag: str, params: object = None) -> io.BytesIO | None:
        label = self.folder.label(label_id, label_tag)
        return io.BytesIO(label.read_bytes()) if label else None

    def get_label_info(self, label_id: str, label_tag: str) -> Info:
        label = self.folder.label(label_id, label_tag)
        return self.folder.notes(label_id, label_tag) | {"name": label.name} if label else {}

    def update_label_info(self, label_id: str, label_tag: str, info: Info) -> None:
        self.folder.write_notes(label_id, label_tag, self.folder.notes(label_id, label_tag) | info)

    def save_label(self, image_id: str, label_filename: str, label_tag: str, label_info: Info) -> str:
        self.folder.save_label(image_id, Path(label_filename), label_tag, label_info)
        self.folder.write_notes(image_id, label_tag, label_info | {"ts": int(time.time())})
        return image_id

    def remove_label(self, label_id: str, label_tag: str) -> None:
        self.folder.remove_label(label_id, label_tag)
