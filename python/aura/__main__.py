"""`python -m aura` is the `aura` command."""

from aura.cli import main

if __name__ == "__main__":
    main(prog_name="aura")
