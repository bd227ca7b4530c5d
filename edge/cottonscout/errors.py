"""Errors whose message is written for the person using the program."""


class CottonscoutError(Exception):
    """Names what failed, the cause and, where there is one, the remedy."""


class PhotoError(CottonscoutError):
    """A photo or frame cannot be used."""


class BundleError(CottonscoutError):
    """A model bundle is missing, damaged or too new."""


class MissingExtraError(CottonscoutError):
    """An optional part of cottonscout is not installed."""

    def __init__(self, job: str, extra: str) -> None:
        super().__init__(
            f"{job} needs the [{extra}] extra. In the cottonscout checkout, run: pip install '.[{extra}]'"
        )
