def spell_time(microseconds: float) -> str:
    for unit, size in (("s", 1e6), ("ms", 1e3), ("us", 1.0)):
        if microseconds >= size:
            return f"{microseconds / size:.4g} {unit}"
    return f"{microseconds * 1e3:.4g} ns"


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def with_escapes(text: str) -> str:
    """Spells what cannot be printed as Python would, so that different texts stay different."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
