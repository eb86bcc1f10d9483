"""Small images and PDFs."""

from base64 import b64encode
from io import BytesIO

from PIL import Image


def image(colour="red", format="png", size=(40, 30), **options):
    """`pdf` is a format too."""
    data = BytesIO()
    Image.new("RGB", size, colour).save(data, format, **options)
    return data.getvalue()


def encoded(data):
    return b64encode(data).decode()


RED, BLUE = image("red"), image("blue")
PDF = image("green", "pdf", save_all=True, append_images=[Image.new("RGB", (9, 9))])
