class UserError(Exception):
    """Something a person can put right. Its text is shown to them, with no traceback."""
