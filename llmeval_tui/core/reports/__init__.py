"""The writers behind `formats.export`, and the parts of `formats.read_report`."""
