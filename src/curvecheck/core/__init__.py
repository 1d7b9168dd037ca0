"""What every feature shares: results and their forms, option checks, files and threads."""
