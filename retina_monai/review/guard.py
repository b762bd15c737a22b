"""Only our own page may use the server, though any page in the same browser can send it requests."""

from flask import Flask, Response, abort, request

HEADERS = {
    "Cache-Control": "no-store",  # no photograph stays behind in the browser's files
    "Content-Security-Policy": "connect-src 'self'; img-src 'self' data:; frame-ancestors 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
LARGEST_REQUEST = 100_000


def guard(app: Flask) -> None:
    # Another name that leads here is another site's, which has pointed it at this computer.
    app.config |= {"TRUSTED_HOSTS": ["127.0.0.1", "localhost"], "MAX_CONTENT_LENGTH": LARGEST_REQUEST}

    @app.before_request
    def refuse_other_pages() -> None:
        is_link = request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document"
        is_from_elsewhere = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if request.origin not in (None, f"http://{request.host}") or (is_from_elsewhere and not is_link):
            abort(403, "requests from other web pages are refused")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response
