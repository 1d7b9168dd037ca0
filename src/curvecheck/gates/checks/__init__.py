"""Each check turns a batch and its past into quantities to judge, or into plain failures."""
