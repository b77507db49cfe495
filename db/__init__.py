"""The SQLite schema, its migrations and its queries. Knows no torch and no web."""
