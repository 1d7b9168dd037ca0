"""One file for each command, named after it.

A file has a ``PURPOSE``, ``add_arguments(parser)`` and ``run(args)``, which returns the result to
print and whether it is a finding. Every file is imported to build ``--help``, so none imports
NumPy or pandas at its top.
"""
