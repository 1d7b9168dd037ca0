"""Palette, bands, line bundles and density images. Knows no statistics."""
