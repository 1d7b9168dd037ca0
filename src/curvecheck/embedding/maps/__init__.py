"""Making maps."""
