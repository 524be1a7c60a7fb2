"""Users' own tables. docs/tables.md says how they are understood."""
