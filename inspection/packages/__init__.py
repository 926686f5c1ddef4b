"""Put inspected boards in packages, and tell what a package holds."""
