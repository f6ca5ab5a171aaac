"""The spellings of a missing cell."""

MISSING_WORDS = ("", "?", "na", "n/a", "nan", "null")  # in any letter case
SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
