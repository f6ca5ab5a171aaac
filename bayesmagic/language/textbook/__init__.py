"""The notations of books, respelled into the language. A cell that is in the language imports none of this.

`notation.py` swaps signs within their columns. Here a line may become any statements: by a row of a table of
wordings (`wordings.py`), or by a rule that looks at the whole cell (`cells.py` lists them).
"""
