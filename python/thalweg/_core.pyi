"""The extension that python/core builds. Options and results are dicts named as the library's fields are."""

VERSION: str

def method_names() -> list[str]:
    """In the order of tw_method."""
