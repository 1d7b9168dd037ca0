"""What a test of means reports: effect, drivers, pairs, cautions and the plot."""
