"""The `review` command: a result folder's pictures in a browser, with decisions and corrections saved. No torch."""

from retina_monai.review.serving import serve

__all__ = ["serve"]
