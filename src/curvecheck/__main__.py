"""``python -m curvecheck`` is the ``curvecheck`` command."""

from curvecheck.cli.main import program

if __name__ == "__main__":
    program()
