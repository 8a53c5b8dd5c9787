"""What the Python tests and the benchmark share: accounts, pools, and users who type commands."""
