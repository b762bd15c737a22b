"""The page and its requests. Rows are named by their ids, so no request can name a file."""

from typing import Any

from flask import Flask, Response, abort, request
from jinja2 import ChoiceLoader, PackageLoader
from werkzeug.exceptions import HTTPException

from retina_monai.errors import InputError
from retina_monai.imaging.quality import GRADABLE
from retina_monai.measure import KEY_COLUMNS
from retina_monai.report.cohort_columns import DICTIONARY
from retina_monai.report.cohort_table import Table
from retina_monai.report.gallery import Gallery
from retina_monai.report.pages import TEMPLATES
from retina_monai.review import history, views
from retina_monai.review.desk import ConflictError, Desk
from retina_monai.review.guard import guard
from retina_monai.review.thumbnails import Thumbnails

_TEMPLATES = TEMPLATES.overlay(
    loader=ChoiceLoader([PackageLoader(package) for package in ("retina_monai.review", "retina_monai.report")])
)

Json = dict[str, Any]


def create_app(desk: Desk) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    guard(app)
    thumbnails = Thumbnails(desk)

    @app.url_value_preprocessor
    def known_rows_only(_: str | None, values: Json | None) -> None:
        if values and values["number"] not in desk.table.places:
            abort(404, "this folder has no such row; reload the page")

    @app.get("/")
    def page() -> bytes:
        with desk.turn():
            desk.take_typed()
            return _page(desk).encode(errors="replace")

    @app.get("/column")
    def column() -> list[str]:
        with desk.turn():
            return desk.table.get(request.args["name"]) or abort(404, "the table has no such column")

    @app.get("/cells")
    def cells() -> list[dict[str, str]]:
        with desk.turn():
            numbers = request.args.getlist("id", int)
            return [desk.table.cells(number) for number in numbers if number in desk.table.places]

    @app.get("/rows/<int:number>")
    def row(number: int) -> Json:
        with desk.turn():
            return _row(desk, number)

    @app.post("/rows/<int:number>")
    def change(number: int) -> tuple[Json, int]:
        if not isinstance(asked := request.get_json(), dict):
            abort(400, "a change is a JSON object")
        with desk.turn():
            try:
                return {"done": desk.change(number, asked)} | _row(desk, number), 200
            except ConflictError as error:
                return {"error": str(error)} | _row(desk, number), 409

    @app.get("/rows/<int:number>/tracing")
    def tracing(number: int) -> Json:
        with desk.turn():
            row = desk.open(number)
            return {"version": history.version_of(row.draft.record)} | views.tracing(row)

    @app.get("/rows/<int:number>/photograph.jpg")
    def photograph(number: int) -> Response:
        with desk.turn():
            return Response(views.photograph(desk.open(number)) or abort(404), mimetype="image/jpeg")

    @app.get("/rows/<int:number>/thumbnail.jpg")
    def thumbnail(number: int) -> Response:
        return Response(thumbnails.of(number) or abort(404), mimetype="image/jpeg")

    @app.errorhandler(HTTPException)
    @app.errorhandler(InputError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> tuple[Json, int]:
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code or 500
        return {"error": str(error)}, 400 if isinstance(error, InputError) else 500

    return app


def _page(desk: Desk) -> str:
    gallery = Gallery.of(Table(desk.table))
    shown = [(name, DICTIONARY[name].definition) for name in (*KEY_COLUMNS, GRADABLE) if name in desk.table]
    return _TEMPLATES.get_template("review.html").render(
        name=desk.store.root.resolve().name,
        gallery=gallery,
        data=gallery.data | {"ids": desk.store.order, "figures": shown},
    )


def _row(desk: Desk, number: int) -> Json:
    row = desk.open(number)
    return {
        "version": history.version_of(row.draft.record),
        "cells": desk.table.cells(number),
        "undoable": history.undoable(row.draft.record),
        "drawing": views.drawing(row),
        "trouble": desk.trouble,
    }
