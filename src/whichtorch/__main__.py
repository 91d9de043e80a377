import sys

from whichtorch.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
