"""``Screen``: a reference's row model and the gate's baseline, and their file."""
