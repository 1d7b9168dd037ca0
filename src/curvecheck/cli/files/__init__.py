"""Reading tables from files as people save them, and writing their rows back unchanged."""
