"""The short notation in which this package lists readings."""


def readings_table(text: str) -> dict[str, list[str]]:
    """Read entries with / between their readings, and _ for a space.

    Example
    -------
    >>> readings_table("st=saint/street ie=that_is")
    {'st': ['saint', 'street'], 'ie': ['that is']}
    """
    entries = (entry.rsplit("=", 1) for entry in text.split())
    return {key: ways.replace("_", " ").split("/") for key, ways in entries}
