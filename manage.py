#!/usr/bin/env python3
from timberweb.cli import main

if __name__ == "__main__":
    main()
