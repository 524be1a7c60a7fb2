"""Users' text, as text in LaTeX."""

_SPECIAL = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "-`',[]*!?"},  # they would form ligatures, or options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
}


def _character(character: str) -> str:
    if not character.isprintable():
        return " "
    if character <= "\xff":
        return _SPECIAL.get(character, character)
    # pdfLaTeX has no font for most of these, so it shows the code point.
    return f"\\ifdefined\\Umathcode {character}\\else{{[U+{ord(character):04X}]}}\\fi{{}}"


def escape(text: str) -> str:
    """For a document that loads fontenc with T1, or uses LuaLaTeX or XeLaTeX."""
    return "".join(map(_character, text))
