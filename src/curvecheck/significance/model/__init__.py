"""The linear model behind every test of means, fitted to rows or to the moments of groups."""
