"""What at least two of `datasets`, `methods` and `harness` need. It imports none of them."""
