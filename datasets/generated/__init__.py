"""Tables made from a formula, so that the relevant features are known."""
