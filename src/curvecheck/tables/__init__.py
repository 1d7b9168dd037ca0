"""The one door for input: any table in, one checked form out."""
