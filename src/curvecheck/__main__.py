"""``python -m curvecheck`` is the ``curvecheck`` command."""

from curvecheck.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
