"""The seam between studies and engines: settings, rows and a seed give programs and a trace."""
