"""One gate for a batch against its reference, with one false-alarm budget."""
