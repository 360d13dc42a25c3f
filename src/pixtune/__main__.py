"""`python -m pixtune`."""

from pixtune.cli import main

if __name__ == "__main__":
    main()
