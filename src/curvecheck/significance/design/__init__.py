"""What a study varies: its formula, factors, covariates and clusters, read from its table."""
